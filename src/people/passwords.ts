import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import pLimit from "p-limit";
import { BadInput, Unavailable } from "../base/errors.ts";

const SHORTEST_PASSWORD = 12;
const LONGEST_PASSWORD = 1024;
/** Of OWASP's equally strong settings for scrypt, the one that needs 16 MiB. */
const COST = { N: 2 ** 14, r: 8, p: 5 };
const KEY_BYTES = 32;
const MOST_WAITING = 200;

/** The spool's syncs need Node's thread pool too. */
const oneAtATime = pLimit(1);

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  if (oneAtATime.pendingCount >= MOST_WAITING) throw new Unavailable("too many are signing in: try again in a minute");
  return oneAtATime(
    () =>
      new Promise<Buffer>((resolve, reject) =>
        // Keyboards differ in how they compose an accent.
        scrypt(password.normalize("NFKC"), salt, KEY_BYTES, cost, (error, key) =>
          error ? reject(error) : resolve(key),
        ),
      ),
  );
}

/** Throws BadInput. */
export function checkNewPassword(password: string): void {
  if (password.length >= SHORTEST_PASSWORD && password.length <= LONGEST_PASSWORD) return;
  throw new BadInput(`A password needs ${SHORTEST_PASSWORD} to ${LONGEST_PASSWORD} characters.`);
}

/** As `scrypt$N$r$p$salt$key`. */
export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString("base64url");
  const key = await derive(password, salt, COST);
  return ["scrypt", COST.N, COST.r, COST.p, salt, key.toString("base64url")].join("$");
}

/** With no hash it takes as long, so that the time does not tell which names exist. */
export async function matchesHash(password: string, hash: string | undefined): Promise<boolean> {
  const [, N, r, p, salt = "", key = ""] = hash?.split("$") ?? [];
  const cost = hash ? { N: Number(N), r: Number(r), p: Number(p) } : COST;
  const [found, wanted] = [await derive(password, salt, cost), Buffer.from(key, "base64url")];
  return found.length === wanted.length && timingSafeEqual(found, wanted);
}

/** For a cookie, a token or a link. */
export const newSecret = (): string => randomBytes(32).toString("base64url");
