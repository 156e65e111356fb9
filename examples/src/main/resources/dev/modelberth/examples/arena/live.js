// Keeps a page current without reloading it, so that focus, selection and scrolling stay.
const main = document.querySelector("main");
const EVERY_MILLIS = 2000;

// Changes only the nodes that differ.
function patch(node, wanted) {
  if (node.nodeName !== wanted.nodeName) return node.replaceWith(wanted);
  if (node.nodeName === "OUTPUT") return; // Its text is the page's own.
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (wanted.data.startsWith(node.data)) node.appendData(wanted.data.slice(node.length));
    else node.data = wanted.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const children = [...wanted.childNodes];
  [...node.childNodes].slice(children.length).forEach((extra) => extra.remove());
  children.forEach((child, i) => (node.childNodes[i] ? patch(node.childNodes[i], child) : node.append(child)));
}

async function update() {
  try {
    const response = await fetch(location.href);
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    patch(main, page.querySelector("main"));
  } catch {
    // The host is away, and the next update will find it.
  }
}

async function whileBusy() {
  if (main.dataset.busy === "true") await update();
  setTimeout(whileBusy, EVERY_MILLIS);
}

setTimeout(whileBusy, EVERY_MILLIS);
// Back and Forward can show a page as it was left.
addEventListener("pageshow", (event) => event.persisted && update());
