import { createCA, createCert } from "mkcert";

async function generate() {
  const place = { countryCode: "CH", state: "Test", locality: "Test" };
  const ca = await createCA({ organization: "evtspool test CA", ...place, validity: 2 });
  const issue = (domains) => createCert({ ca, domains, validity: 2 });
  const [server, client] = await Promise.all([issue(["localhost", "127.0.0.1"]), issue(["client.example.org"])]);
  return { ca: ca.cert, server, client };
}

let certificates;

/** `{ ca, server: { cert, key }, client: { cert, key } }` as PEM text. The server's is for localhost and 127.0.0.1. */
export function testCertificates() {
  return (certificates ??= generate());
}
