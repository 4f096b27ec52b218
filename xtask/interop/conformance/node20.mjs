// Lets the suite load on Node 20. It imports `globSync`, which came with Node 22, for a command
// that is not used here.

import fs from "node:fs";
import { register } from "node:module";

/** @param {string} source */
const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

if (!("globSync" in fs)) {
  const padded = asModule(`
    export * from "node:fs";
    export { default } from "node:fs";
    export const globSync = undefined;`);
  register(
    asModule(`export const resolve = (name, context, next) =>
      next(name === "fs" ? ${JSON.stringify(padded)} : name, context);`),
  );
}
