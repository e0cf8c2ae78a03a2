// The compressions of Kafka's record batches. evtspool only reads them.
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Decompress } from "fzstd";

const require = createRequire(import.meta.url);
const snappy = require("snappyjs") as { uncompress(block: Buffer, longest: number): Buffer };
const lz4 = require("lz4js") as { decompressBound(frame: Buffer): number; decompress(frame: Buffer): Uint8Array };

const LARGEST_BATCH = 256 * 2 ** 20;

/** Java's producer writes this, two version numbers, and then blocks that each follow their length. */
const SNAPPY_JAVA = Buffer.from("\x82SNAPPY\0", "latin1");
const SNAPPY_JAVA_HEADER = 16;

function checkSize(size: number): void {
  if (size > LARGEST_BATCH) throw new Error(`a batch unpacks to more than ${LARGEST_BATCH / 2 ** 20} MiB`);
}

function gather(unpack: (add: (part: Uint8Array) => void) => void): Buffer {
  const parts: Uint8Array[] = [];
  let size = 0;
  unpack((part) => {
    checkSize((size += part.length));
    parts.push(part);
  });
  return Buffer.concat(parts);
}

export const UNPACK = {
  GZIP: (batch) => promisify(gunzip)(batch, { maxOutputLength: LARGEST_BATCH }),
  Snappy(batch) {
    if (!batch.subarray(0, SNAPPY_JAVA.length).equals(SNAPPY_JAVA)) return snappy.uncompress(batch, LARGEST_BATCH);
    return gather((add) => {
      for (let at = SNAPPY_JAVA_HEADER; at < batch.length;) {
        const end = at + 4 + batch.readUInt32BE(at);
        add(snappy.uncompress(batch.subarray(at + 4, end), LARGEST_BATCH));
        at = end;
      }
    });
  },
  LZ4(batch) {
    checkSize(lz4.decompressBound(batch));
    return gather((add) => add(lz4.decompress(batch)));
  },
  ZSTD: (batch) => gather((add) => new Decompress(add).push(batch, true)),
} satisfies Record<string, (batch: Buffer) => Buffer | Promise<Buffer>>;
