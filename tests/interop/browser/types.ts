// What the generated contracts accept and refuse, through the packed module's own declarations.
import { mount } from "capability-web";
import { useView } from "capability-web/react";

import { views } from "./views.js";

const chase = views["invoices.chase"];
const read_invoice = () => Promise.reject();
const close = () => {};

mount(chase, { read_invoice, close, record: () => ({ invoice_id: 7 }) }, { unavailable: () => ({ close: "Saving." }) });
useView(views.navigation, { current: () => "aging", go: ({ screen }) => void screen.toUpperCase() });

// @ts-expect-error: a binding is missing
mount(chase, { read_invoice, close });
// @ts-expect-error: a binding is undeclared
mount(chase, { read_invoice, close, record: () => ({ invoice_id: 7 }), click: close });
// @ts-expect-error: a bound value has the wrong type
mount(chase, { read_invoice, close, record: () => ({ invoice_id: "7" }) });
// @ts-expect-error: the result is not a screen
useView(views.navigation, { current: () => "payroll", go() {} });
// @ts-expect-error: the input has no such key
useView(views.navigation, { current: () => "aging", go: ({ url }) => void url });
