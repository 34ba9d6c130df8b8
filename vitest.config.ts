import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    maxWorkers: "100%",
    testTimeout: 90_000,
    hookTimeout: 300_000,
    projects: [
      { extends: true, test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/system/**"] } },
      { extends: true, test: { name: "system", include: ["test/system/**/*.test.ts"], maxWorkers: 2 } },
    ],
  },
});
