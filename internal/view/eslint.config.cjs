// scripts/check.sh puts the packages on NODE_PATH.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { files: ["**/*.js"], languageOptions: { globals: globals.browser }, rules: { eqeqeq: "error", "prefer-const": "error" } },
  // Names and metadata stay text.
  { rules: { "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))] } },
  { files: ["**/*.cjs"], languageOptions: { globals: globals.node } },
];
