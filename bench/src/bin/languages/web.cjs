// Prints the path, name, line and last line of each definition in stylesheets, pages and components.

const fs = require("node:fs");

function report(path, name, line, last) {
  console.log([path, name.replace(/\s+/g, " "), line, last].join("\t"));
}

// Reports what a script declares at its top level. `start` is its offset in `text`.
function script(path, text, start, end) {
  const ts = require("typescript");
  const source = text.slice(0, start).replace(/[^\n]/g, " ") + text.slice(start, end);
  const file = ts.createSourceFile("a.ts", source, ts.ScriptTarget.Latest, true);
  const line = (offset) => file.getLineAndCharacterOfPosition(offset).line + 1;
  for (const statement of file.statements) {
    for (const node of statement.declarationList?.declarations ?? [statement]) {
      if (node.name && ts.isIdentifier(node.name)) {
        report(path, node.name.text, line(node.name.getStart()), line(node.end));
      }
    }
  }
}

const readers = {
  css(path, text) {
    require("postcss").parse(text).walkRules((rule) => {
      if (!/keyframes$/.test(rule.parent.name) && rule.parent.type !== "rule") {
        report(path, rule.selector, rule.source.start.line, rule.source.end.line);
      }
    });
  },
  html(path, text) {
    const visit = (node) => {
      const [id, place] = [node.attrs?.find((it) => it.name === "id")?.value, node.sourceCodeLocation];
      if (id && place) report(path, id, place.startLine, place.endTag?.endLine ?? "");
      const type = node.attrs?.find((it) => it.name === "type")?.value ?? "module";
      const code = node.tagName === "script" && /module|script/.test(type) && node.childNodes[0]?.sourceCodeLocation;
      if (code) script(path, text, code.startOffset, code.endOffset);
      (node.content ?? node).childNodes?.forEach(visit);
    };
    visit(require("parse5").parse(text, { sourceCodeLocationInfo: true }));
  },
  vue(path, text) {
    const { descriptor } = require("@vue/compiler-sfc").parse(text);
    for (const block of [descriptor.script, descriptor.scriptSetup].filter(Boolean)) {
      script(path, text, block.loc.start.offset, block.loc.end.offset);
    }
  },
  svelte(path, text) {
    const root = require("svelte/compiler").parse(text.replace(/<style[^]*<\/style>/, (it) => it.replace(/[^\n]/g, " ")), { modern: true });
    for (const block of [root.module, root.instance].filter(Boolean)) {
      script(path, text, block.content.start, block.content.end);
    }
  },
  async astro(path, text) {
    const { ast } = await (await import(require.resolve("@astrojs/compiler").replace(/\.cjs$/, ".js"))).parse(text);
    const code = ast.children.find((it) => it.type === "frontmatter")?.value;
    if (code) script(path, text, text.indexOf(code), text.indexOf(code) + code.length);
  },
};

(async () => {
  for (const path of process.argv.slice(2)) {
    await readers[path.split(".").pop()]?.(path, fs.readFileSync(path, "utf8"));
  }
})();
