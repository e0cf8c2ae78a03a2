import { InvalidArgumentError, Option } from "commander";
import { httpUrl } from "../../config/values.ts";

export const siebelUrlOption = (): Option =>
  new Option("--siebel-url <url>", "the URL of Siebel's inbound web services").argParser((text) => {
    if (httpUrl.safeParse(text).success) return text;
    throw new InvalidArgumentError("Write a whole URL, starting with http:// or https://.");
  });
