// The XML that goes to Siebel.
import { DateTime } from "luxon";
import { shorten } from "../base/text.ts";
import { textElement } from "../soap/xml.ts";
import { MCA_LENGTH, type TaskUpdate } from "../task/status.ts";
import { formatTime, parseTime } from "../task/time.ts";
import type { SiebelSettings } from "./settings.ts";

export type Operation = "UpdateTaskById" | "QueryTaskById" | "QueryTaskByStatus";

export const SERVICE_NAMESPACE = "http://siebel.com/CustomUI";
export const SESSION_NAMESPACE = "http://siebel.com/webservices";
const UPDATE_NAMESPACE = "http://www.siebel.com/xml/UpdateTask/Data";
const OASIS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss";

export function soapAction(operation: Operation): string {
  return `"document/${SERVICE_NAMESPACE}:${operation}"`;
}

export function writeInput(operation: Operation, content: string): string {
  return `<${operation}_Input xmlns="${SERVICE_NAMESPACE}">${content}</${operation}_Input>`;
}

// prettier-ignore
const MCA_FIELDS = [
  "MCA_PreferredAgentID", "MCA_RouteTimeStamp", "MCA_RoutingStatus",
  "MCA_PreviousTaskID", "MCA_RerouteReason", "MCA_RerouteScript",
] as const;

function writeTime(text: string, settings: SiebelSettings): string {
  const time = parseTime(text, settings);
  if (time === undefined) return text;
  const { timeZone, timeFormat } = settings;
  if (timeFormat === "siebel") return formatTime(time, settings);
  return DateTime.fromMillis(time, { zone: timeZone, locale: "en-US" }).toFormat("yyyy-MM-dd'T'HH:mm:ss");
}

function writeAction(update: TaskUpdate, settings: SiebelSettings): string {
  let fields = textElement("MediaURL", update.MediaURL);
  for (const field of MCA_FIELDS) {
    const value = update[field];
    if (value === undefined) continue;
    const isTime = field === "MCA_RouteTimeStamp" && value !== "";
    fields += textElement(field, isTime ? writeTime(value, settings) : shorten(value, MCA_LENGTH));
  }
  return `<Action>${fields}</Action>`;
}

export function writeUpdates(updates: TaskUpdate[], settings: SiebelSettings): string {
  const actions = updates.map((update) => writeAction(update, settings)).join("");
  return `<ListOfUpdatetask xmlns="${UPDATE_NAMESPACE}">${actions}</ListOfUpdatetask>`;
}

/** The content of a QueryTaskById for the first activity that a call's `content` names. */
export function firstActivityIn(content: string): string | undefined {
  return /<MediaURL>[^<]*<\/MediaURL>/.exec(content)?.[0];
}

/** What a call goes in with: a session's token, or else the password. Without `keepOpen`, Siebel logs off after it. */
export type Pass = { token?: string; keepOpen: boolean };

function sessionHeaders(fields: Record<string, string>, keepOpen: boolean): string {
  return Object.entries({ ...fields, SessionType: keepOpen ? "Stateless" : "None" })
    .map(([name, text]) => textElement(name, text).replace(">", ` xmlns="${SESSION_NAMESPACE}">`))
    .join("");
}

function securityHeader(namespace: string, type: string, username: string, password: string): string {
  const fields =
    textElement("wsse:Username", username) + textElement("wsse:Password", password).replace(">", ` Type="${type}">`);
  return `<wsse:Security xmlns:wsse="${namespace}"><wsse:UsernameToken>${fields}</wsse:UsernameToken></wsse:Security>`;
}

/** The content of the SOAP Header. */
export function writeCredentials({ auth, username, password = "" }: SiebelSettings, { token, keepOpen }: Pass): string {
  if (username === undefined) return "";
  switch (auth) {
    case "session":
      return sessionHeaders(
        token ? { SessionToken: token } : { UsernameToken: username, PasswordText: password },
        keepOpen,
      );
    case "ws-security": {
      const type = `${OASIS}-username-token-profile-1.0#PasswordText`;
      return securityHeader(`${OASIS}-wssecurity-secext-1.0.xsd`, type, username, password);
    }
    case "ws-security-2002":
      return securityHeader("http://schemas.xmlsoap.org/ws/2002/07/secext", "wsse:PasswordText", username, password);
    case "basic":
      return "";
  }
}
