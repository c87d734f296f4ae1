// Builds the page from nodes. A string only ever becomes text, never markup.

const svgTags = new Set(["svg", "path"]);

// h returns an element. Attributes and children that are null or false are left out.
export function h(tag, attributes, ...children) {
  const element = svgTags.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(present));
  return element;
}

const present = (value) => value != null && value !== false;

// render gives parent these children, but keeps the nodes that need no change, so
// that focus and a selection outlast a refresh.
export function render(parent, ...children) {
  patch(parent, h("div", {}, ...children));
}

function patch(parent, model) {
  const old = [...parent.childNodes];
  const fresh = [...model.childNodes];
  old.slice(fresh.length).forEach((node) => node.remove());
  fresh.forEach((node, i) => {
    const current = old[i];
    if (!current) {
      parent.append(node);
    } else if (current.isEqualNode(node)) {
      // It stays.
    } else if (node instanceof Element && current.nodeName === node.nodeName) {
      for (const name of current.getAttributeNames()) {
        if (!node.hasAttribute(name)) current.removeAttribute(name);
      }
      for (const { name, value } of node.attributes) current.setAttribute(name, value);
      patch(current, node);
    } else {
      current.replaceWith(node);
    }
  });
}
