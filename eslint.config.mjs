import js from '@eslint/js';

export default [
  {ignores: ['build/']},
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'max-len': ['error', {code: 100}],
      'no-var': 'error',
      'prefer-const': 'error',
      'semi': 'error',
      // What a user's program is called must never be parsed as markup.
      'no-restricted-properties': ['error', {property: 'innerHTML'}, {property: 'outerHTML'},
        {property: 'insertAdjacentHTML'}],
    },
  },
  {
    // tsc knows the browser's names, and finds those that are undefined.
    files: ['report/web/**/*.js'],
    rules: {'no-undef': 'off'},
  },
  {
    files: ['**/*.mjs'],
    languageOptions: {
      globals: Object.fromEntries(['console', 'document', 'performance', 'process',
        'requestAnimationFrame', 'WheelEvent'].map((name) => [name, 'readonly'])),
    },
  },
];
