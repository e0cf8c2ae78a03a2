# A whole site: four mailboxes in two languages, five agents, and the built-in router.
# It needs the variables that it names, and these files beside it: secrets/siebel-password, tls/server.pem and
# tls/server.key. Try it with: evtspool check spool --config contact-centre.yaml

siebel:
  url: "${SIEBEL_URL}" # https://siebel.example.com/siebel/app/eai/enu/swe?SWEExtSource=WebService&SWEExtCmd=Execute&WSSOAP=1
  username: EAIUSER
  password: { file: secrets/siebel-password }
  timeZone: Europe/Zurich
  writeAgentId: true

# Siebel's servers post here, with a login and over HTTPS.
intake:
  host: "${LISTEN_ADDRESS}" # 0.0.0.0 for every interface
  port: 8080
  username: siebel
  password: "${INTAKE_PASSWORD}"
  allow: [192.0.2.0/24, 127.0.0.1]
  tls: { cert: tls/server.pem, key: tls/server.key }

# The console, and the agents' page.
admin:
  host: "${LISTEN_ADDRESS}"
  port: 8081
  password: "${ADMIN_PASSWORD}"
  tls: { cert: tls/server.pem, key: tls/server.key }

router:
  type: builtin
  activityUrl: "https://siebel.example.com/siebel/app/callcenter/enu?SWECmd=GotoView&SWEView=Activity+List+View&SWERowId0={MediaURL}"
  offerTimeout: 1m
  agents:
    - { id: SUPPORT1, password: "${SUPPORT1_PASSWORD}", skills: [support], capacity: 3 }
    - { id: SUPPORT2, password: "${SUPPORT2_PASSWORD}", skills: [support, german], capacity: 3 }
    - { id: BILLING1, password: "${BILLING1_PASSWORD}", skills: [billing], capacity: 2 }
    - { id: SALES1, password: "${SALES1_PASSWORD}", skills: [sales], capacity: { "Email - Inbound": 4, "*": 1 } }
    - { id: LEAD1, password: "${LEAD1_PASSWORD}", skills: [complaints], capacity: 2 }
  queues:
    Complaints:
      skills: [complaints]
      priority: 10
    Billing:
      skills: [billing]
      escalate:
        - { after: 4h, priority: 5 }
    Sales:
      skills: [sales]
      escalate:
        - { after: 2h, skills: [] } # then anyone
    SupportGerman:
      skills: [support, german]
      escalate:
        - { after: 1h, skills: [support] }
    Support:
      skills: [support]
      assign: true
      conversations: true
    # Mail that no group takes.
    default:
      skills: [support]
      priority: -1

calendars:
  office:
    timeZone: Europe/Zurich
    hours: { mon-fri: "08:00-18:00" }
    holidays: [2030-12-25, 2031-01-01]

sharedSenders: [webform@example.com]

# The first group that matches takes a task, so the narrow ones come first.
groups:
  - name: complaints
    match:
      Subject: ["*complaint*", "*Beschwerde*", "*case #*"]
    scriptSelector: Complaints
    calendar: office
    answerWithin: 2h
    alertTo: team-lead@example.com
  - name: billing
    match:
      Destination: ["billing@*", "invoices@*"]
    scriptSelector: Billing
    calendar: office
    answerWithin: 8h
  - name: sales
    match:
      Destination: "sales@*"
    scriptSelector: Sales
    calendar: office
    answerWithin: 8h
  - name: support-german
    match:
      Destination: "support@*"
      Sender: ["*.de", "*.at"]
    scriptSelector: SupportGerman
    calendar: office
    answerWithin: 8h
    perSenderHour: 20
  - name: support
    match:
      Destination: "support@*"
    scriptSelector: Support
    calendar: office
    answerWithin: 8h
    perSenderHour: 20

alerts:
  to: operations@example.com
  from: evtspool@example.com
  smtp: { host: "${MAIL_HOST}", port: "${MAIL_PORT}" }
  waitedTooLong: 16h

reports:
  to: team-lead@example.com

spool:
  reserveMegabytes: 500
  keepHistory: 90d

log:
  file: evtspool.log
