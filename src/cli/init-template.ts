const SAMPLE_URL =
  "https://siebel.example.com/siebel/app/eai/enu/swe?SWEExtSource=WebService&SWEExtCmd=Execute&WSSOAP=1";

/** "# " starts a setting that is switched off, and "## " a remark. A test switches them all on. */
export const configText = (siebelUrl?: string): string => `## evtspool's config. Every key but siebel.url has a default.
## To use a line that starts with "# ", take those two characters away. Paths are relative to this file.
## Write a secret as "\${VARIABLE}" or as { file: path }.

## The Siebel that evtspool tells of each task.
siebel:
  ${siebelUrl ? `url: ${JSON.stringify(siebelUrl)}` : `# url: "${SAMPLE_URL}"`}
  # username: EAIUSER
  # password: "\${SIEBEL_PASSWORD}"
  ## The zone of Siebel's times, if it is not this machine's.
  # timeZone: Europe/Zurich

## Where Siebel sends NewTask and RemoveTask. Any other address needs a login or an allow-list.
intake:
  host: 127.0.0.1
  port: 8080
  # username: siebel
  # password: "\${INTAKE_PASSWORD}"
  # allow: [192.0.2.0/24]

## The console, the agents' page, the API and /metrics. evtspool console prints a link that signs you in, and
## evtspool user adds people. See docs/security.md.
admin:
  host: 127.0.0.1
  port: 8081
  ## Single sign-on. The provider's redirect URI is the url with api/sign-in/callback at its end.
  # url: https://evtspool.example.com/
  # oidc:
  #   issuer: https://login.example.com/realms/staff
  #   clientId: evtspool
  #   clientSecret: "\${OIDC_SECRET}"
  #   roles: { administrator: evtspool-admins, supervisor: team-leads, agent: contact-centre }

## Who finds an agent: builtin, cisco (docs/cisco.md) or module (docs/modules.md).
## Tasks wait until there is an agent. An agent's id is their Siebel login. Supervisors can add more in the console.
router:
  type: builtin
  # agents:
  #   - { id: AGENT1, skills: [billing], capacity: 2 }
  # queues:
  ## With assign, a task becomes an agent's with no offer. With conversations, a customer's mail stays with one agent.
  #   billing: { skills: [billing], assign: true, conversations: true }
  ## A task that an agent holds for this long goes back to its queue.
  # returnHeldAfter: 16h

## Open hours. Service levels, escalation and alerts about waiting count only these.
# calendars:
#   office:
#     timeZone: Europe/Zurich
#     hours: { mon-fri: ["08:00-12:00", "13:00-18:00"] }
#     holidays: [2030-12-25]

## Each group is a folder of the spool. The first match wins, and what matches none goes to "default".
# groups:
#   - name: auto-replies
#     match: { Subject: ["Automatic reply*", "Out of office*"] }
#     action: hold
#   - name: billing
#     match: { Destination: "billing@*" }
#     scriptSelector: billing
#     alertTo: billing-lead@example.com
#     calendar: office
#     answerWithin: 4h
#     perSenderHour: 20

## Addresses that many customers share make no conversation and no flood.
# sharedSenders: [webform@example.com]

## Yesterday's report by mail, through alerts.smtp.
# reports:
#   to: team-leads@example.com

## Without mail or a webhook, trouble shows only in the log, the console and evtspool status.
# alerts:
#   to: operations@example.com
#   smtp: { host: mail.example.com }
#   waitedTooLong: 1h

## To outlive the loss of a host, run two or three nodes with the same PostgreSQL. See docs/cluster.md.
# cluster:
#   url: "\${DATABASE_URL}"

## New tasks are refused below this much free space.
spool:
  reserveMegabytes: 200
  reserveInodes: 1000
  keepHistory: 30d
  keepAudit: 400d

## The log goes to standard output, and to a rotated file if one is named.
log:
  level: info
  # file: evtspool.log
`;
