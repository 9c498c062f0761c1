// Numbers and charts. Text reaches the page through text nodes only, never as markup.
'use strict';

const report = JSON.parse(document.getElementById('data').textContent);
const resources = ['cpu', 'memory'];
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== undefined));
  return made;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function shape(tag, attributes) {
  return withAttributes(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes);
}

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 }).format;
const rounded = (value) => (value >= 100 ? whole(value) : String(Number(value.toPrecision(3))));
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
const percent = (part, all) => `${all ? Math.round((100 * part) / all) : 0}%`;

// Of millicores or bytes, to three digits and with its unit.
function amount(resource, value) {
  if (value === undefined) return '–';
  if (value < 0) return `−${amount(resource, -value)}`;
  if (resource === 'cpu') {
    const cores = rounded(value / 1000);
    return value < 1000 ? `${value}m` : `${cores} ${cores === '1' ? 'core' : 'cores'}`;
  }
  if (value === 0) return '0Mi';
  const power = Math.min(Math.floor(Math.log2(value) / 10), 5);
  return rounded(value / 1024 ** power) + [' bytes', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'][power];
}

const cents = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 }).format;

function money(value) {
  const { currency } = report.prices;
  const digits = cents(Math.abs(value));
  return (value < 0 ? '−' : '') + (currency === 'USD' ? `$${digits}` : `${digits} ${currency}`);
}

function duration(hours) {
  if (hours < 1) return counted(Math.round(hours * 60), 'minute');
  return hours < 48 ? counted(Math.floor(hours), 'hour') : counted(Math.floor(hours / 24 + 0.1), 'day');
}

function meter(part, all, className = '') {
  const filled = element('div');
  filled.style.width = percent(part, all);
  return element('div', `meter ${className}`, filled);
}

// A distant limit is left out, so that it does not squeeze all else into a corner.
function extentOf({ request, target = 0, limit = 0, usage }) {
  const needed = Math.max(request, target, usage?.peak ?? 0, 1);
  return 1.02 * (limit <= 2 * needed ? Math.max(needed, limit) : needed);
}

// The outlines of the histogram's bars, in a box of 100 by 100: those within the request, and
// those wholly above it.
function barsOf(resource, { request, usage }, scale) {
  const outlines = { usage: '', over: '' };
  const starts = report.bucketStarts[resource];
  usage?.weights.forEach((weight, offset) => {
    if (weight === 0) return;
    const [from, to] = starts.slice(usage.firstBucket + offset);
    const width = Math.max((to - from) * scale, 1.2);
    const bar = `M${to * scale} 100v${-Math.max(0.9 * weight, 5)}h${-width}V100z`;
    outlines[from >= request ? 'over' : 'usage'] += bar;
  });
  return outlines;
}

// One container's usage of one resource, drawn over its request.
function chart(resource, standing) {
  const scale = 100 / extentOf(standing);
  const [used, request, target] = [standing.usage?.p95, standing.request, standing.target].map(
    (value) => amount(resource, value));
  const svg = shape('svg', {
    viewBox: '0 0 100 100',
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': `${resource}: uses ${used}, requests ${request}, recommended ${target}`,
  });
  svg.append(shape('rect', { class: 'request', width: standing.request * scale, height: 100 }));
  for (const [part, d] of Object.entries(barsOf(resource, standing, scale))) {
    if (d) svg.append(shape('path', { class: part, d }));
  }
  for (const mark of ['target', 'limit']) {
    const x = standing[mark] * scale;
    if (x <= 100) svg.append(shape('line', { class: mark, x1: x, x2: x, y1: 0, y2: 100 }));
  }
  return svg;
}

function sizeChange(resource, standing) {
  const { request, target = request } = standing;
  const change = target === request ? [] : [' → ', element('b', '', amount(resource, target))];
  return element('div', 'size',
    element('span', '', element('span', 'on-phone muted', resource === 'cpu' ? 'CPU ' : 'Memory '),
      request ? amount(resource, request) : 'none', ...change),
    chart(resource, standing));
}

function figure(resource, standing) {
  const { request, limit, target, usage } = standing;
  const ticks = [0, 0.5, 1].map((part) =>
    element('span', '', amount(resource, Math.round(part * extentOf(standing)))));
  const facts = { median: usage?.median, p95: usage?.p95, peak: usage?.peak, recommended: target, request, limit };
  const terms = Object.entries(facts).map(([term, value]) =>
    element('div', '', element('dt', 'muted', term), element('dd', '', amount(resource, value))));
  const caption = resource === 'cpu' ? 'CPU samples' : 'Memory peaks';
  return element('figure', '',
    element('figcaption', 'muted', usage ? caption : `${caption}: no history`),
    chart(resource, standing),
    element('div', 'axis muted', ...ticks),
    element('dl', '', ...terms));
}

function riskLine({ score, container, message }) {
  return element('div', 'risk',
    element('span', score >= 70 ? 'score grave' : 'score', `risk ${score}`),
    element('small', '', `${container}: ${message}`));
}
