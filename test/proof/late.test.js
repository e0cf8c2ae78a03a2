import { lateScenarios } from "./late-scenarios.js";
import { describeSweeps } from "./sweep.js";

describe("with a late Siebel, at every disk call", () => describeSweeps(lateScenarios));
