import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";

/** This file is two folders below the package's root, in src/ and in dist/ alike. */
const WEB_FOLDER = fileURLToPath(new URL("../../dist/web/", import.meta.url));

const FILES = {
  "/": "index.html",
  "/agent": "index.html",
  "/app.js": "app.js",
  "/app.css": "app.css",
  "/icon.svg": "icon.svg",
};

/** The web application. It holds no data, so it is served to anyone; it asks for credentials itself. */
export function pages(): Hono {
  const app = new Hono();
  for (const [route, file] of Object.entries(FILES)) app.get(route, serveStatic({ path: WEB_FOLDER + file }));
  return app;
}
