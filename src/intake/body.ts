import type { IncomingMessage } from "node:http";
import { BadInput } from "../base/errors.ts";
import { checkSize, decodeRequest } from "./request.ts";

// Node's events, not a web stream: building one costs more than parsing a task does.
function readBytes(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    checkSize(Number(request.headers["content-length"] ?? 0));
    const chunks: Buffer[] = [];
    let size = 0;
    const keep = (chunk: Buffer) => {
      try {
        checkSize((size += chunk.length));
        chunks.push(chunk);
      } catch (error) {
        request.off("data", keep);
        chunks.length = 0;
        reject(error);
      }
    };
    request.on("data", keep);
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", () => reject(new BadInput("the connection ended before the request did")));
  });
}

/** The body as text. Throws BadInput. */
export async function readBody(request: IncomingMessage): Promise<string> {
  const { "content-encoding": compression = "identity", "content-type": type = "" } = request.headers;
  if (compression !== "identity") throw new BadInput("the request has a Content-Encoding: send it uncompressed");
  const bytes = await readBytes(request);
  if (bytes.length === 0) throw new BadInput("the request has no body");
  return decodeRequest(bytes, /;\s*charset\s*=\s*["']?([^\s;"']+)/i.exec(type)?.[1]);
}
