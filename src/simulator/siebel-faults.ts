import { writeFault } from "../soap/envelope.ts";
import { textElement } from "../soap/xml.ts";

const TEXTS = {
  badLogin: "The user ID or password is incorrect.(SBL-UIF-00272)",
  locked: "ORA-28000: the account is locked",
  expired: "Error Code: 10944642 Error Message: the session token is missing, invalid or expired",
  databaseDown: "An error occurred executing a statement.(SBL-DBC-00107) ORA-03113: end-of-file on channel",
  databaseUnreachable: "The database refused the connection.(SBL-SEC-10018) ORA-12170: TNS:Connect timeout occurred",
  serverFull: "The Multithreaded Server has reached the maximum number of concurrent tasks.(SBL-SMI-00114)",
  wrongAction: "No active web service has this operation.(SBL-EAI-04313)",
  unknownElement: "An element is not in the integration component.(SBL-EAI-04127)",
  tooLong: "A value is longer than its field.(SBL-EAI-13011)",
  conflict: "The record has been modified by another user.(SBL-DAT-00523)",
  badRow: "The value is not in the bounded pick list.(SBL-DAT-00225)(SBL-EAI-04376)",
  missing: "No rows were retrieved.(SBL-EAI-04378)",
  tooManyRows: "There were more rows than could be returned.(SBL-DAT-00500)",
};

/** Thrown by the simulated Siebel, and sent as a SOAP fault. */
export class SimulatedFault extends Error {}

export function fault(name: keyof typeof TEXTS): SimulatedFault {
  return new SimulatedFault(TEXTS[name]);
}

/** As in Siebel, the faultstring is a wrapper and the cause lies in the error stack. */
export function writeSiebelFault(text: string): string {
  const stack = `<errorstack><error>${textElement("errormsg", text)}</error></errorstack>`;
  const detail = `<siebdetail xmlns="http://www.siebel.com/ws/fault">${stack}</siebdetail>`;
  return writeFault("Server", "Error invoking the service.(SBL-BPR-00162)", detail);
}
