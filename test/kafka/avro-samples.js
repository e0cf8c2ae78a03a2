// Schemas for the samples, as a Siebel site would write them.
import { schemaOf } from "../../src/kafka/avro/schema.ts";

export const record = (name, fields, more) => ({ type: "record", name, fields, ...more });
/** Text fields, named as Avro allows. */
export const texts = (...names) =>
  names.map((each) => ({
    name: each.replaceAll(" ", "_"),
    type: "string",
    ...(/ /.test(each) && { siebelName: each }),
  }));

const contactFields = texts("Contact Id", "First Name", "Last Name");
export const accountRecord = record("Account", texts("City", "CSN", "Location", "Name"));

/** Structure 2, with `Account` of this type. */
export const contactWith = (type) =>
  record(
    "ContactEvent",
    [{ name: "Person", siebelName: "Contact", type: record("Contact", [...contactFields, { name: "Account", type }]) }],
    { namespace: "org.example", doc: "Not in the fingerprint" },
  );
export const contactSchema = contactWith({ type: "array", items: accountRecord });

export const structure1Schema = record("Payload", [
  {
    name: "Contact",
    type: record("Primary", [{ name: "Fields", type: record("Own", contactFields) }, ...texts("BusinessCompName")]),
  },
  {
    name: "Account",
    type: record("Child", [
      { name: "Field_List", siebelName: "Field List", type: record("List", [{ name: "Fields", type: accountRecord }]) },
      ...texts("BusinessCompName"),
    ]),
  },
  ...texts("BusinessObjName"),
]);

const inComponent = (name, fields) => record(`${name}Event`, [{ name, type: record(name, fields) }]);
export const actionWith = (...fields) => inComponent("Action", fields);
export const activitySchema = actionWith(...texts("Id", "Sender", "Description", "Status", "MCA_RouteTimeStamp"));
export const statusSchema = inComponent("Task", texts("MediaURL", "MCA_RoutingStatus"));

/** An entry of `kafka.avro` as the config gives it. */
export const entryFor = (schema, more) => ({ topic: "out", schema: JSON.stringify(schema), framing: "bare", ...more });

/** An activity in `activitySchema`, written by avsc alone. */
export function avroActivity(Id, fields) {
  const Action = { Id, Sender: "", Description: "Where is my order?", Status: "", MCA_RouteTimeStamp: "", ...fields };
  return schemaOf(JSON.stringify(activitySchema)).root.type.toBuffer({ Action });
}
