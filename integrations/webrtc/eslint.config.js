import js from '@eslint/js';
import globals from 'globals';

export default [
  js.configs.recommended,
  {
    files: ['brawler/page/*.js'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Names and chat stay text: write textContent.',
        })),
      ],
    },
  },
  // Parts of the cases run in the page.
  { files: ['cases/*.js'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
