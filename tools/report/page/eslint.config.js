import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "no-shadow": "error",
      "prefer-const": "error",
      // tsc checks names, and knows the browser's.
      "no-undef": "off",
      // Text from a model must stay text.
      "no-restricted-properties": [
        "error",
        { property: "innerHTML" },
        { property: "outerHTML" },
        { property: "insertAdjacentHTML" },
      ],
      // The modules are joined into one by dropping each line that starts with "import".
      "no-restricted-syntax": [
        "error",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
        "ImportExpression",
      ],
    },
  },
];
