import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { withBrowser } from "../support/browser.js";
import { ROOT } from "../support/processes.js";

const visit = withBrowser();

test("the root import runs from a bundle that holds no server code", async () => {
  const contents = 'export * from "metricfold"; export { of } from "rxjs";';
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    minify: true,
    globalName: "m",
    write: false,
    metafile: true,
  });
  const others = Object.keys(metafile.inputs).filter(
    (input) =>
      !/dist\/(index|base|histogram|metrics|accumulators|stream|operators)|node_modules\/(rxjs|tslib|valibot)|<stdin>/.test(
        input,
      ),
  );
  expect(others).toEqual([]);
  console.log(
    `root bundle with the RxJS it uses: ${outputFiles[0].contents.length} bytes, ${gzipSync(outputFiles[0].contents).length} gzipped`,
  );
  const page = await visit("about:blank");
  await page.addScriptTag({ content: outputFiles[0].text });
  const auc = await page.evaluate(`new Promise((resolve) => m.of({ label: 1, score: 0.9 }, { label: 0, score: 0.2 })
    .pipe(m.runningSnapshots(() => new m.BinaryAccumulator(), { shard: "tab", every: 2 }), m.mergedMetrics())
    .subscribe(({ report }) => resolve(report.auc.value)))`);
  expect(auc).toBe(1);
});
