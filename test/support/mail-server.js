import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { afterTest } from "./cleanup.js";
import { until } from "./until.js";

function readMail(raw, { envelope, secure }) {
  const [head, ...body] = raw.split("\r\n\r\n");
  const headers = head.replace(/\r\n(?=[ \t])/g, "");
  const encoded = body.join("\r\n\r\n");
  const decoded = headers.includes("quoted-printable")
    ? encoded.replaceAll("=\r\n", "").replace(/=([0-9A-F]{2})/g, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
    : encoded;
  const to = envelope.rcptTo.map(({ address }) => address).join();
  return { to, secure, headers, subject: /^Subject: (.*)$/m.exec(headers)[1], text: decoded.replaceAll("\r\n", "\n") };
}

/** A real SMTP server. While `refusing` is set it turns every connection away, and counts them in `refused`. */
export async function startMailServer(options = {}) {
  const box = { mails: [], refusing: false, refused: 0 };
  const server = new SMTPServer({
    authOptional: true,
    disableReverseLookup: true,
    disabledCommands: ["STARTTLS"],
    closeTimeout: 1,
    onConnect: (_session, done) => done(box.refusing && ++box.refused ? new Error("not now") : undefined),
    onData: (stream, session, done) =>
      void text(stream).then((raw) => {
        box.mails.push(readMail(raw, session));
        done();
      }),
    ...options,
  });
  server.on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => new Promise((resolve) => server.close(resolve)));
  box.smtp = { host: "127.0.0.1", port: server.server.address().port };
  box.untilMail = (pattern, to) =>
    until(
      () => box.mails.find((mail) => pattern.test(`${mail.subject}\n${mail.text}`) && (!to || mail.to === to)),
      () => `a mail like ${pattern} among ${JSON.stringify(box.mails)}`,
    );
  return box;
}

/** Keeps the JSON that it is sent in `calls`, and answers with `status`. */
export async function startWebhook() {
  const hook = { calls: [], status: 200 };
  const server = createServer(async (request, response) => {
    hook.calls.push(JSON.parse(await text(request)));
    response.writeHead(hook.status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  hook.url = `http://127.0.0.1:${server.address().port}/hook/secret-path`;
  return hook;
}
