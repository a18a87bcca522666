// Speaks to browsers that are too old for the pages. It is no module, and uses only syntax that they know.

if (!Array.prototype.findLast) {
  var notice = document.createElement("p");
  notice.className = "notice";
  notice.textContent = "This browser is too old for the study. Please open your link in Chrome 97, " +
    "Firefox 104, Safari 15.4 or a newer browser.";
  document.querySelector("main").setAttribute("hidden", "");
  document.body.appendChild(notice);
}
