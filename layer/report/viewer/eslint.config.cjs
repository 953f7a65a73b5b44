const { configs } = require("@eslint/js");

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"];

module.exports = [
  {
    files: ["**/*.js"],
    rules: {
      ...configs.recommended.rules,
      "no-undef": "off", // tsc knows the browser's globals.
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Names must stay text: use h()." })),
      ],
    },
  },
];
