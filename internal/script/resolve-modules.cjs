// Resolves an import in the directories of NODE_PATH if the default resolution fails.
// Node.js applies that variable only to require. Versions without registerHooks are unchanged.
const { registerHooks } = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
registerHooks?.({
  resolve(specifier, context, nextResolve) {
    try {
      return nextResolve(specifier, context);
    } catch (error) {
      const isMissingPackage = error.code === "ERR_MODULE_NOT_FOUND" && /^[@\w]/.test(specifier);
      for (const directory of isMissingPackage ? (process.env.NODE_PATH ?? "").split(path.delimiter) : []) {
        try {
          return nextResolve(specifier, { ...context, parentURL: pathToFileURL(directory).href });
        } catch {
          // The next directory may contain the package.
        }
      }
      throw error;
    }
  },
});
