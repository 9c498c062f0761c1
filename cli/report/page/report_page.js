// What the page shows, and what its controls do. The URL's fragment holds the state of all of them.

const grid = new Grid(saveView);
const currentView = () => document.querySelector('#views :checked').value;
const idOf = ({ namespace, kind, name, vpa }) => [namespace, kind, name, vpa].filter(Boolean).join('/');
let openWorkload;

function showDetails(workload) {
  openWorkload = workload;
  byId('details-title').textContent = `${workload.kind} ${workload.name}`;
  byId('details-body').replaceChildren(...detailsOf(workload));
  if (!byId('details').open) byId('details').showModal();
  saveView();
}

function showGroup({ name, workloads }) {
  restoreView(new URLSearchParams({ group: name, view: workloads ? 'savings' : 'uncovered' }));
}

const workloadLayout = { columns: workloadColumns(showDetails), open: showDetails };

const views = {
  savings: { layout: workloadLayout, sortedBy: 'Net savings', noun: 'workload', items: report.workloads },
  risk: { layout: workloadLayout, sortedBy: 'Risk and notices', noun: 'workload', items: report.workloads },
  groups: { layout: { columns: groupColumns, open: showGroup }, sortedBy: 'Net savings', noun: 'group', items: report.groups },
  uncovered: { layout: { columns: uncoveredColumns, open() {} }, sortedBy: 'Workload', noun: 'workload', items: report.notCovered },
};

function searchedText(item) {
  const { namespace = '', kind, name, vpa, mode, note, reason, group, containers = [], risks = [], notices = [] } = item;
  return (item.searched ??= [`${namespace}/${name}`, kind, vpa, mode, note, reason, group, hpaSaving(item.hpaChange)]
    .concat(containers.map((one) => one.name), [...risks, ...notices].flatMap((one) => [one.reason, one.message]))
    .join(' ')
    .toLowerCase());
}

function matching(items) {
  const words = byId('search').value.toLowerCase().match(/\S+/g) ?? [];
  const group = byId('group').value;
  return items.filter((item) =>
    (!group || (item.group ?? item.name) === group) && words.every((word) => searchedText(item).includes(word)));
}

function filter(page = 0) {
  const { items, noun } = views[currentView()];
  const found = matching(items);
  const all = counted(items.length, noun);
  byId('count').textContent = found.length === items.length ? all : `${whole(found.length)} of ${all}`;
  const none = report.groups.length ? 'There are none in this view.' : 'There are no workloads here.';
  byId('empty').textContent = items.length ? 'Nothing matches.' : none;
  byId('empty').hidden = found.length > 0;
  grid.show(found, page);
  saveView();
}

function arrange(title, isRising) {
  const { layout, sortedBy } = views[currentView()];
  const named = (wanted) => layout.columns.find((one) => one.key && one.title === wanted);
  const column = named(title) ?? named(sortedBy);
  document.body.dataset.view = currentView();
  grid.arrange(layout, column, isRising ?? column.isText);
}

function saveView() {
  const state = {
    view: currentView(),
    search: byId('search').value,
    group: byId('group').value,
    sort: grid.order.title,
    order: grid.order.isRising ? 'rising' : 'falling',
    page: grid.page && grid.page + 1,
    open: openWorkload && idOf(openWorkload),
  };
  history.replaceState(null, '', `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`);
}

function restoreView(state = new URLSearchParams(location.hash.slice(1))) {
  const view = Object.hasOwn(views, state.get('view')) ? state.get('view') : 'savings';
  document.querySelector(`#views [value=${view}]`).checked = true;
  byId('search').value = state.get('search') ?? '';
  byId('group').value = report.groups.some(({ name }) => name === state.get('group')) ? state.get('group') : '';
  arrange(state.get('sort'), state.has('order') ? state.get('order') === 'rising' : undefined);
  filter(Math.floor(Number(state.get('page')) || 1) - 1);
  const opened = report.workloads.find((one) => idOf(one) === state.get('open'));
  if (opened) showDetails(opened);
  else byId('details').close();
}

function tile(title, headline, detail, gauge) {
  return element('div', 'tile', element('h2', '', title), element('strong', '', headline), gauge, element('small', '', detail));
}

function showTotals() {
  const { total } = report;
  const freed = (title, resource) => {
    const { freed: net, requested } = total[resource];
    const detail = `${percent(net, requested)} of ${amount(resource, requested)} requested`;
    return tile(title, amount(resource, net), detail, meter(Math.max(net, 0), requested));
  };
  const released = resources.map((resource) => amount(resource, total[resource].released)).join(' and ');
  byId('tiles').append(
    tile('Net savings a month', money(total.monthlySavings),
      `${money(total.monthlyDecreases)} from decreases, less ${money(total.monthlyIncreases)} for increases`),
    freed('CPU freed, net', 'cpu'),
    freed('Memory freed, net', 'memory'),
    tile('At risk', counted(total.atRisk, 'workload'),
      `${percent(total.atRisk, total.workloads)} of ${counted(total.workloads, 'workload')}`,
      meter(total.atRisk, total.workloads, 'alarming')));
  if (hasReleased) byId('tiles').append(tile('Already released a month', money(total.monthlyReleased), released));
}

function showHeader() {
  const scope = `${report.cluster} · ${report.namespace ? `namespace ${report.namespace}` : 'all namespaces'}`;
  const minute = (time) => time.slice(0, 16).replace('T', ' ');
  const { period } = report;
  const when = period ? `usage from ${minute(period.from)} to ${minute(period.to)}` : minute(report.time);
  document.title = `Plumb report: ${scope}`;
  byId('scope').textContent = `Cluster ${scope} · ${when} UTC`;
  const gapLabel = report.complete ? 'Not read' : 'Incomplete';
  byId('gaps').append(...report.gaps.map((gap) => element('li', '', `${gapLabel}: ${gap.problem}, so ${gap.loss}.`)));
  byId('remarks').append(...report.remarks.map((remark) => element('li', '', remark)));
  byId('group-title').textContent = `By ${groupNoun}`;
  withAttributes(byId('group'), { 'aria-label': groupTitle }).add(new Option(`Any ${groupNoun}`, ''));
  for (const name of report.groups.map((one) => one.name).sort()) byId('group').add(new Option(name));
}

addEventListener('beforeprint', () => {
  const lines = matching(report.notCovered).map((one) => element('p', '', `${idOf(one)}: ${one.reason}`));
  byId('uncovered-on-paper').replaceChildren(...(lines.length ? [element('h2', '', 'Not covered'), ...lines] : []));
});
addEventListener('hashchange', () => restoreView());
byId('details').addEventListener('close', () => {
  openWorkload = undefined;
  saveView();
});
byId('views').addEventListener('change', () => {
  arrange();
  filter();
});
byId('group').addEventListener('change', () => filter());
byId('search').addEventListener('input', () => filter());
byId('search').addEventListener('keydown', (event) => {
  if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
  event.preventDefault();
  byId('grid').focus();
});
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === byId('search') || byId('details').open) return;
  event.preventDefault();
  byId('search').focus();
});

showHeader();
showTotals();
restoreView();
