import { createRequire } from "node:module";

const require = createRequire(new URL("../../../build/web/", import.meta.url));

// The page's scripts share one scope, and tsc checks their names.
export default [
  require("@eslint/js").configs.recommended,
  { rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error", "no-var": "error", "max-len": ["error", 160] } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-unused-vars": ["error", { vars: "local" }] } },
];
