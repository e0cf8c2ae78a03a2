#!/usr/bin/env node
await import("../dist/command/main.js");
