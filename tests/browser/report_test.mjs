// Drives real reports in Chromium. Every test fails on a console error or a network request.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";

const build = fileURLToPath(new URL("../../build/", import.meta.url));
const { chromium } = createRequire(`${build}web/`)("playwright-core");
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const folder = mkdtempSync(`${tmpdir()}/plugsched-test-`);
const LABEL_WIDTH = 150;

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

async function withReport(words, visit, colorScheme = "light") {
  execFileSync(`${build}plugsched`, [...words, "--html", "report.html"], { cwd: folder, stdio: "ignore" });
  assert.ok(statSync(`${folder}/report.html`).size < 10e6);
  const page = await browser.newPage({ viewport: { width: 1280, height: 1000 }, colorScheme });
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().endsWith("/report.html") || faults.push(request.url()));
  await page.goto(`file://${folder}/report.html`);
  await visit(page);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.deepEqual(faults, []);
  await page.close();
}

// Points at a part of the way along the first scheduler's lane, and returns what the tip says.
async function pointAt(page, part, lane) {
  await page.locator("canvas.lanes").first().evaluate((canvas) => scrollBy(0, canvas.getBoundingClientRect().top - 200));
  const box = await page.locator("canvas.lanes").first().boundingBox();
  await page.mouse.move(box.x + LABEL_WIDTH + part * (box.width - LABEL_WIDTH), box.y + lane);
  return page.textContent("#tip");
}

const NAMES = ["</script><img src=x>", "=SUM(A1) /*data*/"];
writeFileSync(`${folder}/two.toml`, `duration = "40ms"\n${NAMES.map((name) => `[[task]]\nname = '${name}'\ndo = ["run forever"]\n`).join("")}`);

test("the timeline can be read, zoomed and panned, and names stay text", () => withReport(["run", "two.toml", "cpusched=round_robin"], async (page) => {
  // They take turns of 10 ms.
  assert.ok((await pointAt(page, 0.125, 8)).endsWith(`CPU 0 runs ${NAMES[0]}`));
  assert.ok((await pointAt(page, 0.375, 8)).endsWith(`CPU 0 runs ${NAMES[1]}`));
  assert.match(await pointAt(page, 0.375, 33), /waits 10 ms for a CPU/);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.textContent("code"), "plugsched run two.toml cpusched=round_robin --html report.html");

  await page.getByText("Zoom in").click();
  assert.equal(await page.textContent("#range"), "10.0 ms to 30.0 ms");
  await pointAt(page, 0.25, 8);
  await page.mouse.down();
  await pointAt(page, 0.95, 8);
  await page.mouse.up();
  assert.equal(await page.textContent("#range"), "0 to 20.0 ms");
  await page.mouse.wheel(0, -300);
  await page.waitForFunction(() => !document.getElementById("range").textContent.startsWith("0 "));
}));

test("both themes are drawn", () => withReport(["compare", "nine-on-eight", "cpusched=4bsd,ule"], async (page) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.match(await page.textContent("#verdict"), /4bsd finishes first/);
  assert.equal(await page.getByText("Published against simulated").count(), 1);
  assert.notEqual(await paper(), "rgb(255, 255, 255)");
  await page.click("#theme");
  assert.equal(await paper(), "rgb(255, 255, 255)");
}, "dark"));

test("a long run under every scheduler is summarised, with an exact stretch", () => {
  writeFileSync(`${folder}/long.toml`, `duration = "3s"\nmachine.cpus = 32
    task = [{ name = "t", count = 300, repeat = "forever", do = ["run exp 1ms", "sleep exp 9ms"] }]`);
  return withReport(["compare", "long.toml"], async (page) => {
    await page.getByText("Show the exact stretch").first().click();
    assert.doesNotMatch(await pointAt(page, 0.5, 8), /summarised/);
    await page.getByText("Whole run", { exact: true }).click();
    assert.match(await pointAt(page, 0.01, 8) + await pointAt(page, 0.99, 8), /summarised/);
  });
});

test("a square of the matrix opens", () => withReport(["matrix", "nice-ladder", "cpusched=cfs,ule", "--seeds", "2"], async (page) => {
  await page.getByTitle("nice-ladder under ule").click();
  assert.match(await page.locator("dialog[open]").textContent(), /under ule, seed 2.*plugsched matrix .*--seed 2/);
  await page.getByText("Close", { exact: true }).click();
  assert.equal(await page.locator("dialog[open]").count(), 0);
}));

test("a sweep is plotted against its tunable", () => withReport(["sweep", "two.toml", "cpusched=round_robin", "round_robin.slice=5,10,20"], async (page) => {
  await page.getByLabel("Figure").selectOption("switches");
  const plotted = await page.evaluate(() => Object.values(globalThis.Chart.instances)[0].data.datasets[0].data);
  assert.deepEqual(plotted, [8, 4, 2]);
}));
