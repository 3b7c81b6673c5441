/** Every command's. docs/commands.md says what each means. */
export const EXIT = { passed: 0, failed: 1, couldNotRun: 2, tooLittleEvidence: 3 } as const;
