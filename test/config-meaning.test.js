import { join } from "node:path";
import { expect } from "chai";
import fc from "fast-check";
import fs from "fs-extra";
import { stringify } from "yaml";
import { settingsBelow } from "../bin/settings-page.js";
import { UserError } from "../src/base/errors.ts";
import { outlineOf } from "../src/config/outline.ts";
import { parseSettings } from "../src/config/yaml.ts";
import { configSchema } from "../src/settings.ts";
import { scratchFolder } from "./support/cleanup.js";

const read = (text, environment = {}) => parseSettings(text, "c.yaml", configSchema, environment);
const rule = (...lines) => `groups:\n  - name: a\n    match:\n      ${lines.join("\n      ")}\n`;
const matchOf = (...lines) => read(rule(...lines)).groups[0].match;
const password = (text) => `admin:\n  password: ${text}\n`;

function refuses(cases, environment) {
  for (const [text, message] of cases) {
    it(`refuses ${JSON.stringify(text)}`, () => {
      expect(() => read(text, environment))
        .to.throw(UserError, message)
        .with.property("message")
        .that.does.not.include("sesame");
    });
  }
}

describe("what the config means", () => {
  describe("keys and text", () => {
    const WORDS = [
      "010",
      "10",
      "1e3",
      "0x10",
      "0o7",
      "1.50",
      "+1",
      ".inf",
      "true",
      "False",
      "no",
      "NULL",
      "2030-01-01",
    ];

    for (const head of ["", "%YAML 1.1\n---\n"]) {
      it(`are as typed${head && " in YAML 1.1"}`, () => {
        const keys = [...WORDS, "~"];
        const queues = keys.map((key) => `    ${key}: { skills: [x] }\n`).join("");
        const { router, groups } = read(`${head}router:\n  queues:\n${queues}${rule(`Value1: [${WORDS.join(", ")}]`)}`);
        expect(Object.keys(router.queues)).to.have.members(keys);
        expect(groups[0].match.Value1).to.eql(WORDS);
      });
    }

    it("are as typed in a channel, a rule, a name and a Kafka condition", () => {
      const { router, kafka } = read(`router: { agents: [{ id: 007, name: Null, capacity: { 01: 2 } }] }
kafka: { brokers: "b:1", topics: [{ name: t, action: NewTask, removeWhen: { 01: 03, State: NULL } }] }`);
      expect(router.agents[0]).to.deep.include({ id: "007", name: "Null", capacity: { "01": 2 } });
      expect(kafka.topics[0].removeWhen).to.eql({ "01": ["03"], State: ["NULL"] });
      expect(matchOf("Sender: a@*", "Value1: NULL")).to.eql({ Sender: ["a@*"], Value1: ["NULL"] });
    });

    it("are read for each place that an alias or a merge puts them in", () => {
      const { router } = read(`router:
  agents:
    - &first { id: &n 03, capacity: *n, password: &shared abc }
    - { <<: *first, id: b, password: *shared }`);
      expect(router.agents.map(({ id, capacity, password }) => [id, capacity, password])).to.eql([
        ["03", { "*": 3 }, "abc"],
        ["b", { "*": 3 }, "abc"],
      ]);
    });

    it("keep YAML's types in a module's options", () => {
      const text = 'router: { type: module, module: m.js, options: { a: 1, b: "1", c: [true, null], d: "${D}" } }';
      expect(read(text, { D: "4" }).router.options).to.eql({ a: 1, b: "1", c: [true, null], d: "4" });
    });

    refuses([
      ['router:\n  queues:\n    10: {}\n    "10": {}', /line 4: .*unique/],
      ["router:\n  queues:\n    010: { priority: high }", /line 3: router\.queues\.010\.priority/],
      ["router: { type: module, module: m.js, options: &a [*a] }", /alias cannot stand inside/],
    ]);
  });

  describe("numbers and switches", () => {
    const settings = settingsBelow(outlineOf(configSchema));
    const nest = (key, value) =>
      key.split(".").reduceRight((inner, name) => {
        return name.endsWith("[]") ? { [name.slice(0, -2)]: [inner] } : { [name]: inner };
      }, value);
    const outcome = (config, environment) => {
      try {
        return read(stringify(config), environment);
      } catch (error) {
        return error.message;
      }
    };

    it("mean the same in quotes and from a variable, in every setting", () => {
      const values = { integer: 100, number: 2.5, boolean: true };
      const typed = settings.filter(({ outline }) => outline.type in values);
      expect(typed.length).to.be.above(20);
      for (const { key, outline } of typed) {
        const value = values[outline.type];
        const type = /^router\.(perSecond|requestsPerHour|inFlight)/.test(key) ? "cisco" : "builtin";
        const config = (given) => {
          const { router, ...rest } = nest(key, given);
          return { ...rest, router: { type, ...router } };
        };
        expect(outcome(config(String(value))), key).to.eql(outcome(config(value)));
        expect(outcome(config("${V}"), { V: String(value) }), key).to.eql(outcome(config(value)));
      }
    });

    it("do so where a setting has two forms", () => {
      const { router, kafka } = read(
        `router: { agents: [{ id: a, capacity: "3" }, { id: b, capacity: "\${CAP}" }, { id: c, capacity: { Chat: "\${CAP}" } }] }
kafka: { brokers: "b:1", tls: "\${TLS}" }`,
        { CAP: "4", TLS: "false" },
      );
      expect(router.agents.map(({ capacity }) => capacity)).to.eql([{ "*": 3 }, { "*": 4 }, { Chat: 4 }]);
      expect(kafka.tls.enabled).to.equal(false);
    });

    refuses(
      [
        ['intake: { port: "${EMPTY}" }', /intake\.port: write a whole number/],
        ["spool: { reserveInodes: 1.000 }", /reserveInodes: .*decimal point/],
      ],
      { EMPTY: "" },
    );
  });

  describe("a key with no value", () => {
    it("has its default where that lets nothing more through", () => {
      const text =
        "siebel:\n  proxy:\n  timeout: ~\nrouter:\n  agents: # none yet\ngroups:\nkafka:\nlog: { file: null }";
      expect(read(text)).to.eql(read(""));
    });

    it("is a queue with no conditions", () => {
      expect(read("router:\n  queues:\n    open:\n").router.queues.open).to.eql({
        assign: false,
        skills: [],
        priority: 0,
        escalate: [],
      });
    });

    const kafka = (lines) => `kafka:\n  brokers: b:1\n  ${lines}`;
    const topic = (lines) => kafka(`topics:\n    - name: t\n      action: NewTask\n      ${lines}`);
    const PLACES = {
      "match.Value1": rule("Sender: a@*", "Value1: @@"),
      "match.Value1[1]": rule("Value1:", "  - a", "  - @@"),
      "groups[0].match": "groups:\n  - name: a\n    match: @@",
      scriptSelector: "groups:\n  - name: a\n    scriptSelector: @@",
      "admin.password": password("@@"),
      "agents[0].password": "router:\n  agents:\n    - id: a\n      password: @@",
      "capacity.Chat": "router:\n  agents:\n    - id: a\n      capacity:\n        Chat: @@",
      "queues.q.skills": "router:\n  queues:\n    q:\n      skills: @@",
      "intake.allow": "intake:\n  allow: @@",
      "intake.tls": "intake:\n  tls: @@",
      "admin.tls.ca": "admin:\n  tls:\n    ca: @@",
      "siebel.tls.ca": "siebel:\n  tls:\n    ca: @@",
      "kafka.tls": kafka("tls: @@"),
      "kafka.sasl": kafka("sasl: @@"),
      removeWhen: topic("removeWhen: @@"),
      "removeWhen.State": topic("removeWhen:\n        Type: a\n        State: @@"),
    };
    for (const [key, text] of Object.entries(PLACES)) {
      it(`is refused for ${key}`, () => {
        expect(() => read(text.replace("@@", ""))).to.throw(`${key}: it has no value`);
        for (const word of ["null", "~"]) {
          expect(() => read(text.replace("@@", word))).to.throw(`${key}: YAML reads ${word} as no value`);
        }
      });
    }

    refuses(
      [
        [password("NULL"), /line 2: admin\.password: YAML reads NULL as no value/],
        ["admin:\n  pasword:", /did you mean password/],
        [rule('Subject: "*${WORD}*"'), /variable WORD is empty/],
      ],
      { WORD: "" },
    );
  });

  describe("patterns and secrets", () => {
    it("may be followed by a comment that cannot be part of them", () => {
      const match = matchOf(
        "Destination: support@* # the help desk",
        'Subject: "Ticket #*" #quoted',
        "Value1: a#b",
        "#Key1: x",
      );
      expect(match).to.eql({ Destination: ["support@*"], Subject: ["Ticket #*"], Value1: ["a#b"] });
      for (const text of ["abc # change it", "abc ## a remark", "${P} #from the unit", "'abc' #1"]) {
        expect(read(password(text), { P: "abc" }).admin.password).to.equal("abc");
      }
      expect(read(password("|\n    abc\n#log:")).admin.password).to.equal("abc");
      expect(read("worker:\n  stepTimeout: 1s #short").worker.stepTimeout).to.equal(1000);
    });

    it("may hold commas and curly quotes", () => {
      const match = matchOf(
        "Subject: Hello, a@x, b@y",
        "Sender: Doe, Jo <jo@example.com>",
        'Value1: "“x”"',
        "Value2: it’s",
      );
      expect(Object.values(match).flat()).to.have.members([
        "Hello, a@x, b@y",
        "Doe, Jo <jo@example.com>",
        "“x”",
        "it’s",
      ]);
    });

    refuses([
      [rule("Subject: Ticket #*"), /line 4: groups\[0\]\.match\.Subject: YAML cuts it at the #: put it in quotes/],
      [rule("Subject: Order # *"), /cuts it at the #/],
      [rule("Subject: Order #"), /cuts it at the #/],
      [rule("Subject:", "  - a", "  - Ticket #1"), /line 6: .*cuts it at the #/],
      [password("open #sesame"), /admin\.password: YAML cuts it at the #/],
      [password("1234 #sesame"), /cuts it at the #/],
      [password("&open sesame"), /starts with & in quotes/],
      [password("! sesame"), /starts with ! in quotes/],
      [password("sesame\u00a0"), /invisible character/],
      [password("“sesame”"), /curly quotes/],
      [password("|\n    open\n    sesame"), /several lines/],
      [rule("Subject: „Rechnung*“"), /curly quotes/],
      [rule("Subject: [‘a, b’]"), /curly quotes/],
      ["groups: [{ name: a, scriptSelector: “Billing” }]", /curly quotes/],
      ["router: { agents: [{ id: a, capacity: { “*”: 1 } }] }", /curly quotes/],
      [rule("Destination: a@x.org, b@y.org"), /line 4: .*Destination: .*as a list/],
      [rule('Sender: "*@x.org; *@y.org"'), /as a list/],
      [rule("Sender:", "  a@x.org", "  b@y.org"), /as a list/],
      [rule("Sender:", "  - a@x.org,", "  - b@y.org"), /as a list/],
    ]);

    it("are a password file's one line", () => {
      const file = join(scratchFolder(), "password");
      const from = (content) => (fs.writeFileSync(file, content), read(stringify({ admin: { password: { file } } })));
      for (const content of ["a #b", "a #b\n\n", "a #b\r\n \t\r\n", "a #b\n  ", "\na #b\r", "\ufeffa #b\n\u00a0\n"]) {
        expect(from(content).admin.password, JSON.stringify(content)).to.equal("a #b");
      }
      expect(from(" a \n").admin.password).to.equal(" a ");
      expect(() => from(" \n")).to.throw("it is empty");
      expect(() => from("# Siebel\nabc\n")).to.throw("several lines");
      expect(read(password('"${P}"'), { P: "abc\n" }).admin.password).to.equal("abc");
    });

    it("are taken whole or refused, whatever is typed without quotes", () => {
      const piece = fc.constantFrom(
        "a",
        "0",
        "1",
        " ",
        " #x",
        "#",
        "*",
        "&",
        "!",
        "~",
        "null",
        ":",
        ",",
        "“",
        "|",
        ">",
        "-",
        "?",
        "%",
      );
      const typed = fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join("").trim());
      const property = fc.property(typed, (text) => {
        for (const meant of [() => matchOf(`Subject: ${text}`).Subject[0], () => read(password(text)).admin.password]) {
          try {
            expect(meant()).to.equal(text);
          } catch (error) {
            if (!(error instanceof UserError)) throw error;
          }
        }
      });
      fc.assert(property, { seed: 1, numRuns: 400 });
    });
  });

  describe("a group's selector", () => {
    const config = (router, selector) => `router: ${router}\ngroups:\n  - name: a\n    scriptSelector: ${selector}`;
    const QUEUES = "{ queues: { Billing: {}, Support: {}, 010: {} } }";

    it("may name a queue or default, and anything where no queues are known", () => {
      const fine = [
        [QUEUES, "billing"],
        [QUEUES, "010"],
        [QUEUES, "default"],
        ["builtin", "Any"],
        ["cisco", "Any"],
      ];
      for (const [router, selector] of fine)
        expect(read(config(router, selector)).groups[0].scriptSelector).to.equal(selector);
      expect(read(`router: ${QUEUES}\ngroups: [{ name: other }]`).groups).to.have.length(1);
    });

    refuses([
      [
        config(QUEUES, "Suport"),
        /line 4: groups\[0\]\.scriptSelector: it names no queue, and the nearest is "Support"/,
      ],
      [config(QUEUES, "10"), /the nearest is "010"/],
    ]);
  });
});
