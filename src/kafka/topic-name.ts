import { z } from "zod";

export const topicName = z
  .string()
  .regex(/^(?!\.\.?$)[\w.-]{1,249}$/, "a topic's name has up to 249 letters, digits, - _ and .");
