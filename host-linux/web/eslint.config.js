import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  {
    files: ["site/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Players' text must stay text: use dom.js." })),
      ],
    },
  },
  // Parts of a test run in the page.
  { ignores: ["site/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
