// Links open the folded sections that they lead to. On a narrow screen the contents fold away.
"use strict";

(() => {
  const contents = document.querySelector("nav details");
  const narrow = matchMedia("(max-width: 68rem)");
  const fitContents = () => contents && (contents.open = !narrow.matches);

  function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target?.scrollIntoView();
  }

  narrow.onchange = fitContents;
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#']");
    if (!link) return;
    fitContents();
    reveal(link.hash);
  });
  addEventListener("beforeprint", () => document.querySelectorAll("main details").forEach((fold) => (fold.open = true)));
  fitContents();
  reveal(location.hash);
})();
