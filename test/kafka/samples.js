// The contact and account of Siebel's manual, in each of their forms.
export const contact = { "Contact Id": "88-37WGM9", "First Name": "John", "Last Name": "Doe" };
export const account = { City: "Menlo Park", CSN: "10-103", Location: "HQ-Corporate", Name: "A. K. Parker Inc." };

export const structure1 = {
  Contact: { Fields: contact, BusinessCompName: "Contact" },
  Account: { "Field List": { Fields: account }, BusinessCompName: "Account" },
  BusinessObjName: "Contact",
};
export const structure2 = { Contact: { ...contact, Account: [account] } };
export const normalForm = {
  component: "Contact",
  idOnly: false,
  fields: contact,
  children: { Account: [{ fields: account, children: {} }] },
};

export const withTrailingComma = JSON.stringify(structure1).replace('"Doe"', '"Doe",');
export const avro = Buffer.from([0, 0, 0, 0, 7, 0x12, 0xff, 0xfe, 0x0a, 0x41]);

export const propertySet = (topic = "CreateContactEvent") => `{
    p["topic"] = "${topic}";
    p["partitions"] = "0,1,3";
    p["BusinessObjName"] = "Contact";
    {
        p["BusinessCompName"] = "Contact";
        {
            p["First Name"] = "John";
            p["Last Name"] = "Doe";
            p["Contact Id"] = "88-37WGM9";
        }
    }
    {
        p["BusinessCompName"] = "Account";
        {
            {
                p["City"] = "Menlo Park";
                p["CSN"] = "10-103";
                p["Location"] = "HQ-Corporate";
                p["Name"] = "A. K. Parker Inc.";
            }
        }
    }
}
`;

/** An activity in structure 2, and the topic's settings that make a task of it. */
export const activity = (Id, fields) =>
  JSON.stringify({ Action: { Id, Description: "Where is my order?", ...fields } });
export const activityTopic = (name, more) => ({
  name,
  action: "NewTask",
  fields: { MediaURL: "{Id}", ChannelType: "Email - Inbound", Subject: "{Description}", Value1: "{Note}" },
  removeWhen: { Status: "Cancelled" },
  ...more,
});

/** A handler module that writes what it gets into seen.jsonl beside it. */
export const RECORDING_HANDLER = `
import { appendFileSync } from "node:fs";
export default async (event, { message }) => {
  appendFileSync(new URL("seen.jsonl", import.meta.url), JSON.stringify({ event, topic: message.topic }) + "\\n");
};`;

/** The fields of a published status change, in either structure. */
export const statusFields = ({ Task }) => Task.Fields ?? Task;
