// Compiles JavaScript and TypeScript sources without evaluating or linking them.
// Each line of stdin is a JSON request with a source and a dialect. Each line of stdout is the JSON result for one request.
const { readFileSync } = require("node:fs");
const { stripTypeScriptTypes } = require("node:module");
const vm = require("node:vm");

const minMajorVersion = 22;
const versionName = `Node.js ${parseInt(process.versions.node)}`;
const moduleSyntaxError = /import statement|'export'|import\.meta|await is only valid/;
// Decorators, using declarations and import phases, which some versions of Node.js lack.
const newerSyntax = /(^|\s)@\w|\b(using|accessor) +[\w$#]+ *[=;]|\bimport +(defer|source)\b/;
const jsxResult = { skipCause: `${versionName} cannot parse JSX`, skipFix: "use the extension .jsx" };
const context = vm.createContext();

/** Calls compile, and returns the line and message of its syntax error, or undefined. */
function findError(compile) {
  try {
    // runInContext adds the location to the stack of a module's syntax error, which otherwise has none.
    context.compile = compile;
    vm.runInContext("compile()", context);
    return undefined;
  } catch (error) {
    if (error.name !== "SyntaxError") {
      throw error;
    }
    return { line: Number(/^.*:(\d+)\n/.exec(error.stack)?.[1] ?? 1), message: error.message, code: error.code };
  }
}

function findJavaScriptError(source, dialect) {
  const findModuleError = () => findError(() => new vm.SourceTextModule(source));
  if (dialect === "module") {
    return findModuleError();
  }
  const error = findError(() => vm.compileFunction(source, [], { filename: "script" }));
  if (!error || dialect === "commonjs") {
    return error;
  }
  const moduleError = findModuleError();
  return moduleError && (moduleSyntaxError.test(error.message) || moduleError.line > error.line ? moduleError : error);
}

function checkSource({ source, dialect }) {
  const isTypeScript = dialect === "typescript" || dialect === "tsx";
  if (parseInt(process.versions.node) < minMajorVersion || (isTypeScript && !stripTypeScriptTypes)) {
    return { skipCause: `${versionName} is too old`, skipFix: "install Node.js 26 or later" };
  }
  if (isTypeScript) {
    // Unsupported syntax, such as an enum, is valid, and is reported only after the whole source has been parsed.
    const error = findError(() => stripTypeScriptTypes(source));
    if (error && dialect === "tsx" && /<\/[\w.]*>|\/>/.test(source)) {
      return jsxResult;
    }
    return error && error.code !== "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX" ? error : {};
  }
  const error = findJavaScriptError(source, dialect);
  const errorLine = error ? (source.split("\n")[error.line - 1] ?? "") : "";
  if (error?.message === "Unexpected token '<'" && /<[A-Za-z>]/.test(errorLine)) {
    return jsxResult;
  }
  if (error?.message === "Illegal return statement" && /^export const meta\b/m.test(source)) {
    return { skipCause: `${versionName} cannot parse a workflow of Claude Code`, skipFix: "run the workflow in Claude Code" };
  }
  if (newerSyntax.test(errorLine) || /^\/[/*].*@flow\b/m.test(error ? source : "")) {
    return { skipCause: `${versionName} lacks some of the syntax`, skipFix: "check the syntax with the compiler that you use" };
  }
  return error ?? {};
}

for (const line of readFileSync(0, "utf8").trimEnd().split("\n")) {
  let result;
  try {
    result = checkSource(JSON.parse(line));
  } catch (error) {
    result = { skipCause: `the compiler threw ${error.name}`, skipFix: "use less nesting" };
  }
  console.log(JSON.stringify(result));
}
