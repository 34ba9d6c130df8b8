import { expect, test } from "vitest";
import { publicApi } from "./support/api.js";

test("the public interface is as listed", async () => {
  // A line may be added. One that has been released may not be changed or removed.
  await expect(await publicApi()).toMatchFileSnapshot("./fixtures/api.txt");
});
