// The sample dashboard and rules, against Prometheus itself.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "chai";
import fs from "fs-extra";
import { stringify } from "yaml";
import { afterTest } from "../support/cleanup.js";
import { createSite, projectRoot } from "../support/daemon.js";
import { freePort } from "../support/ports.js";
import { sampleTask } from "../support/tasks.js";
import { until } from "../support/until.js";

const examples = join(projectRoot, "docs/examples");

async function startPrometheus(folder, target) {
  const [address, config] = [`127.0.0.1:${await freePort()}`, join(folder, "prometheus.yaml")];
  const scrape_configs = [{ job_name: "evtspool", static_configs: [{ targets: [new URL(target).host] }] }];
  const global = { scrape_interval: "500ms", evaluation_interval: "1s" };
  fs.writeFileSync(
    config,
    stringify({ global, scrape_configs, rule_files: [join(examples, "prometheus-rules.yaml")] }),
  );
  const args = [`--config.file=${config}`, `--web.listen-address=${address}`, `--storage.tsdb.path=${folder}/data`];
  const child = spawn("prometheus", args, { stdio: "ignore" });
  await once(child, "spawn").catch(() => Promise.reject(new Error("This test needs prometheus on PATH.")));
  afterTest(() => child.exitCode === null && (child.kill("SIGKILL"), once(child, "exit")));
  await until(() =>
    fetch(`http://${address}/-/ready`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return async (path) => {
    const { data, error } = await (await fetch(`http://${address}/api/v1/${path}`)).json();
    if (error) throw new Error(`${decodeURIComponent(path)}: ${error}`);
    return data;
  };
}

describe("Prometheus", () => {
  it("gives a number for each query of the dashboard, and evaluates the rules", async () => {
    const groups = [{ name: "mail", match: { MediaURL: "*" }, answerWithin: "1ms" }];
    const router = { agents: [{ id: "agent-1" }], queues: { mail: { assign: true } } };
    const site = await createSite({ config: { groups, router } });
    const daemon = await site.start();
    const ask = await startPrometheus(site.folder, daemon.adminUrl);
    const desk = (method, path, body) => daemon.api(method, `/api/agents/agent-1${path}`, body);
    await desk("PUT", "/ready", { ready: true });
    let sent = 0;
    async function work() {
      await daemon.post([sampleTask(`1-A${sent++}`), sampleTask(`1-B${sent}`)]);
      const { ticketId } = await until(async () =>
        (await desk("GET", "")).tasks.find(({ state }) => state === "accepted"),
      );
      await desk("POST", `/tasks/${ticketId}/done`, {});
    }

    const { panels } = fs.readJsonSync(join(examples, "grafana-dashboard.json"));
    const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
    expect(queries).to.have.length.above(10);
    for (const query of queries) {
      const filled = query.replaceAll("$__rate_interval", "1m").replaceAll("$job", "evtspool");
      const hasNumber = async () =>
        (await ask(`query?query=${encodeURIComponent(filled)}`)).result.some(({ value }) =>
          Number.isFinite(Number(value[1])),
        );
      await until(async () => (await hasNumber()) || work(), `a number for ${query}`);
    }
    const health = async () => (await ask("rules")).groups.flatMap(({ rules }) => rules.map((rule) => rule.health));
    await until(async () => !(await health()).includes("unknown"));
    expect([...new Set(await health())]).to.eql(["ok"]);
  });
});
