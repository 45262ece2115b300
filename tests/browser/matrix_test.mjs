// Drives the matrix's page in Chromium. Under round_robin, each of two hogs waits for one slice at a time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const build = fileURLToPath(new URL("../../build/", import.meta.url));
const { chromium } = createRequire(`${build}web/`)("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const folder = mkdtempSync(`${tmpdir()}/plugsched-test-`);

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function matrix(words) {
  const { status, stderr } = spawnSync(`${build}plugsched`, ["matrix", ...words.split(" ")], { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
  assert.ok(status === 0 || status === 1, String(stderr));
}

async function withMatrix(words, visit) {
  matrix(`${words} --html matrix.html`);
  assert.ok(statSync(`${folder}/matrix.html`).size < 10e6);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, permissions: ["clipboard-read", "clipboard-write"] });
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(`file://${folder}/matrix.html`);
  await visit(page);
  assert.deepEqual(faults, []);
  await page.close();
}

writeFileSync(`${folder}/turns.toml`, `# Two hogs <b>take turns</b>.
duration = "999ms"
headline = "longest_wait"
task = [{ name = "hog", count = 2, do = ["run forever"] }]
expect = [{ check = "longest_wait <= 50ms", known.4bsd = "its quantum is 100 ms", schedulers = ["4bsd", "round_robin"] }]`);
writeFileSync(`${folder}/alone.toml`, `task = [{ name = "job", do = ["run 880ms"] }]`);

test("a square says what the workload is and why it fails, and its command can be copied", () => withMatrix("turns.toml cpusched=4bsd", async (page) => {
  assert.equal(await page.textContent("#verdict"), "1 cell: 1 with a known weakness.");
  await page.getByTitle("turns under 4bsd").click();
  const text = await page.locator("dialog[open]").textContent();
  assert.match(text, /Two hogs <b>take turns<\/b>\.\n1 CPU, 999ms\. Tasks: hog \(2\)/);
  assert.match(text, /Known weakness: its quantum is 100 ms/);
  await page.getByText("Copy the command").click();
  await page.getByText("Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "plugsched matrix turns.toml cpusched=4bsd --seed 1");
}));

test("a shipped workload's command has no path of this installation", () => {
  matrix("pipeline cpusched=round_robin --html matrix.html");
  const html = readFileSync(`${folder}/matrix.html`, "utf8");
  assert.ok(html.includes("plugsched matrix configs/workloads/pipeline.toml cpusched=round_robin"));
  assert.ok(!html.includes(build));
});

test("only values that differ are marked and shaded", () => withMatrix("turns.toml alone.toml cpusched=4bsd,round_robin", async (page) => {
  assert.deepEqual(await page.locator("#matrix .mark").allTextContents(), ["worst", "best"]);
  await page.getByLabel("Colour by").selectOption({ index: 1 });
  const colour = (title) => page.getByTitle(title).evaluate((button) => button.style.background);
  assert.equal(await colour("alone under 4bsd"), await colour("alone under round_robin"));
  assert.notEqual(await colour("turns under 4bsd"), await colour("turns under round_robin"));
}));

test("the changes since a baseline are shown", () => {
  matrix("turns.toml cpusched=round_robin -o before.json");
  return withMatrix("turns.toml cpusched=round_robin round_robin.slice=20 --baseline before.json --fail-on-regression 10%", async (page) => {
    assert.match(await page.textContent("#verdict"), /The gate fails/);
    assert.match(await page.getByTitle("turns under round_robin").textContent(), /REGRESSION/);
    assert.equal(await page.getByText("longest_wait: 10.0ms -> 20.0ms (+100%), worse", { exact: true }).count(), 1);
    assert.equal(await page.getByText("switches: 100 -> 50 (-50%), better", { exact: true }).count(), 1);
  });
});

test("many checks and seeds stay under 10 MB", () => {
  const names = Array.from({ length: 50 }, (_, index) => `${"<".repeat(40)}${index}`);
  writeFileSync(`${folder}/many.toml`, `duration = "1ms"\n${names.map((name) => `[[task]]\nname = "${name}"\ndo = ["run forever"]\n`).join("")}`);
  return withMatrix("many.toml cpusched=round_robin --seeds 400", async (page) => {
    assert.match(await page.textContent("main"), /mean of its 400 seeds, and the details of the worst \d+/);
  });
});
