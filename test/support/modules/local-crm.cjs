// With --require, this sends a step's calls of https://crm.example.com to LOCAL_CRM, and refuses any other fetch.
const realFetch = globalThis.fetch;

globalThis.fetch = async (url, options) => {
  const { origin, pathname } = new URL(url);
  if (origin !== "https://crm.example.com") throw new Error(`no test may call ${origin}`);
  return realFetch(process.env.LOCAL_CRM + pathname, options);
};
