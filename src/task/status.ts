/** The values of MCA_RoutingStatus. */
export const STATUS = { new: "00", routing: "01", routed: "02", canceled: "03", failed: "99" } as const;
export type Status = (typeof STATUS)[keyof typeof STATUS];

/** Whether a task at this status needs no more routing. */
export function isFinal(status: string | undefined): boolean {
  return status === STATUS.routed || status === STATUS.canceled || status === STATUS.failed;
}

/** Siebel's TaskToUpdate record. An absent field is left as it is in Siebel; an empty one is cleared. */
export type TaskUpdate = {
  MediaURL: string;
  MCA_RoutingStatus: Status;
  MCA_PreferredAgentID?: string;
  MCA_RouteTimeStamp?: string;
  MCA_PreviousTaskID?: string;
  MCA_RerouteReason?: string;
  MCA_RerouteScript?: string;
};

/** The width of Siebel's MCA text columns. */
export const MCA_LENGTH = 30;
