// A React application in strict mode, which react.test.mjs bundles with the module.
import { connect } from "capability-web";
import { useView } from "capability-web/react";
import { createElement as h, StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const { views } = await import("/agent/views.js");
const app = (window.app = { effects: 0 });
connect({ url: "/agent" });

function Counter() {
  const [count, setCount] = useState(0);
  useEffect(() => void (app.effects += 1), []);
  useView(
    views.counter,
    { read: () => count, set: (input) => setCount(input.count) },
    { unavailable: () => ({ set: count === 100 && "It is full." }) },
  );
  return h("button", { onClick: () => setCount(count + 1) }, count, count >= 7 && h(Account, { account: count }));
}

function Account({ account }) {
  useView(views.account, { close: () => ({ account }) });
}

app.root = createRoot(document.querySelector("main"));
app.root.render(h(StrictMode, null, h(Counter)));
