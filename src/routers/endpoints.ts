// The routers' part of the OpenAPI description, which is the same whichever of them runs.
import { z } from "zod";
import * as builtin from "./builtin/views.ts";
import { acceptedBody, ciscoTask, settleBody } from "./cisco/views.ts";

const TASK = "/api/agents/{agent}/tasks/{ticket}";
const CISCO_TASK = "/api/cisco/tasks/{mediaUrl}";

export const ROUTER_REPLIES = {
  Agents: z.array(builtin.agentOnFloor),
  Queues: z.array(builtin.queueView),
  Desk: builtin.desk,
  DeskIfAny: builtin.desk.partial().describe("Empty when an agent who has left the team has given up their last task"),
  Colleagues: z.array(builtin.colleague),
  Returned: builtin.returnResult,
  TeamResult: builtin.teamResult,
  CiscoTasks: z.array(ciscoTask),
};

// prettier-ignore
export const ROUTER_ENDPOINTS = {
  "Built-in router": [
    ["get /api/agents", "Every agent", "Agents"],
    ["get /api/queues", "Every queue", "Queues"],
    ["put /api/agents/{agent}", "Add an agent, or change what is given", "TeamResult", { body: builtin.agentBody }],
    ["delete /api/agents/{agent}", "Remove an agent", "TeamResult"],
    ["post /api/team/import", "Add and change agents by a CSV file, all or none", "TeamResult",
      { query: builtin.importQuery, file: "text/csv" }],
    ["get /api/agents/{agent}", "An agent's desk", "Desk"],
    ["get /api/agents/{agent}/events", "The desk at each change, in events named desk", "Desk", { gives: "text/event-stream" }],
    ["put /api/agents/{agent}/ready", "Go ready or not ready", "DeskIfAny", { body: builtin.readyBody }],
    [`post ${TASK}/accept`, "Accept an offer", "DeskIfAny"],
    [`post ${TASK}/reject`, "Reject an offer", "DeskIfAny"],
    [`post ${TASK}/done`, "Close an accepted task", "DeskIfAny", { body: builtin.doneBody }],
    [`post ${TASK}/undo`, "Keep a task whose done can still be undone", "DeskIfAny"],
    [`post ${TASK}/transfer`, "Pass a task to a queue or a colleague", "DeskIfAny", { body: builtin.transferBody }],
    [`post ${TASK}/park`, "Put a task aside until a time", "DeskIfAny", { body: builtin.parkBody }],
    [`post ${TASK}/unpark`, "Have a parked task back now", "DeskIfAny"],
    ["get /api/agents/{agent}/colleagues", "Those to whom a task can be passed", "Colleagues"],
    ["post /api/agents/{agent}/return", "Make an agent not ready, and give back all their tasks", "Returned"],
    ["post /api/give", "Give a task to a named agent", "Empty", { body: builtin.giveBody }],
    ["post /api/priority", "Change a task's priority", "Empty", { body: builtin.priorityBody }],
  ],
  "Cisco router": [
    ["get /api/cisco/tasks", "The tasks at Cisco", "CiscoTasks"],
    [`post ${CISCO_TASK}/accepted`, "An agent has accepted it", "Empty", { body: acceptedBody }],
    [`post ${CISCO_TASK}/handled`, "Settle a task in doubt as answered", "Empty", { body: settleBody }],
    [`post ${CISCO_TASK}/dropped`, "Settle a task in doubt as unanswered", "Empty", { body: settleBody }],
  ],
} as const;
