// The list of clips above the viewer. The address says what is shown: #clip=NAME&rater=NAME&t=SECONDS.
"use strict";

(() => {
  const home = document.getElementById("viewer");
  if (!window.Plotly) return; // the page's own text says what is missing
  home.querySelector(".missing")?.remove();
  const { names, starts, folder, first } = JSON.parse(document.getElementById("viewer-clips").textContent);
  home.hidden = !names.length;
  if (home.hidden) return;
  const [previous, list, next] = home.querySelector(".viewer-tools").children;
  const problem = home.querySelector(".warning");
  const stage = home.appendChild(document.createElement("div"));
  const viewer = new ClipViewer(stage);
  for (const name of names) list.add(new Option(name));

  // A page on disk may not fetch files, but it may load scripts. Each further part is one that calls this.
  const loaded = new Map([[0, first]]);
  window.receiveClips = (part, clips) => loaded.set(part, clips);

  async function clipAt(index) {
    const part = starts.findLastIndex((start) => start <= index);
    if (!loaded.has(part)) {
      for (const old of loaded.keys()) if (old) loaded.delete(old);
      const script = Object.assign(document.createElement("script"), { src: `${folder}/${part}.js` });
      await new Promise((done) => {
        script.onload = script.onerror = done;
        document.head.append(script);
      });
      script.remove();
    }
    return loaded.get(part)?.[index - starts[part]];
  }

  async function open(index, rater, time) {
    list.selectedIndex = index;
    [previous.disabled, next.disabled] = [index === 0, index === names.length - 1];
    const clip = await clipAt(index);
    if (list.selectedIndex !== index) return; // the reader has moved on meanwhile
    const found = clip?.name === names[index];
    [stage.hidden, problem.hidden] = [!found, found];
    problem.textContent = `This clip is in the folder ${decodeURIComponent(folder)}, which must stay beside this page.`;
    if (!found) return viewer.player.load(null);
    await viewer.show(clip);
    viewer.goTo(rater, time);
    home.dataset.shown = clip.name;
  }

  function followAddress() {
    const asked = new URLSearchParams(location.hash.slice(1));
    const index = names.indexOf(asked.get("clip"));
    if (index >= 0 || !home.dataset.shown) {
      open(Math.max(index, 0), asked.get("rater"), Number.parseFloat(asked.get("t")) || undefined);
    }
    if (index < 0) return;
    for (let fold = home.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    home.scrollIntoView();
  }

  function pick(index) {
    open(index);
    history.replaceState(null, "", `#${new URLSearchParams({ clip: names[index] })}`);
  }

  list.onchange = () => pick(list.selectedIndex);
  previous.onclick = () => pick(list.selectedIndex - 1);
  next.onclick = () => pick(list.selectedIndex + 1);
  addEventListener("hashchange", followAddress);
  // A link to the address that is already shown changes nothing, so no event would come.
  addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && followAddress());
  followAddress();
})();
