// What the page shows, and what its controls do.

const grid = new Grid();
const mostContainersInRow = 4;
const line = (text, className = '') => element('span', `line ${className}`, text);
const currentView = () => document.querySelector('#views :checked').value;

const hpaSaving = (change) => (change ? `A change to the HPA frees ${amount('cpu', change.freedMillicores)} CPU` : '');

function balanceColumn(title, resource, part) {
  return {
    title,
    width: `${16 + 7 * title.length}px`,
    align: 'number',
    key: (item) => item[resource][part],
    cell: ({ [resource]: balance }) => [
      line(amount(resource, balance[part] || undefined)),
      line(`of ${amount(resource, balance.requested)}`, 'muted'),
    ],
  };
}

function countColumn(title, field) {
  const cell = (item) => [whole(item[field])];
  return { title, width: `${16 + 8 * title.length}px`, align: 'number', key: (item) => item[field], cell };
}

const wasteColumn = {
  title: 'Waste',
  hint: 'Requests above the targets, in cores, with 4Gi of memory counting as one',
  width: '56px',
  align: 'number',
  key: (item) => item.wasteInCores,
  cell: (item) => [line(item.wasteInCores ? item.wasteInCores.toFixed(1) : '–', 'name')],
};

function usageColumn(title, resource) {
  return {
    title,
    width: 'minmax(190px, 5fr)',
    cell: ({ containers }) =>
      containers.slice(0, mostContainersInRow).map((one) => strip(resource, one[resource])),
  };
}

function containerNames({ containers }) {
  const names = containers.slice(0, mostContainersInRow).map(({ name }) => name);
  const more = containers.length - names.length;
  if (more) names.push(`${names.pop()}, +${more}`);
  return names.map((name) => line(name, 'muted container-name'));
}

const workloadLayout = {
  heightOf: ({ containers }) => Math.max(54, 14 + 24 * Math.min(containers.length, mostContainersInRow)),
  open: showDetails,
  columns: [
    {
      title: 'Workload',
      width: 'minmax(150px, 4fr)',
      isText: true,
      key: ({ name, namespace }) => `${name} ${namespace}`,
      cell: ({ name, namespace, kind, mode }) => [
        line(name, 'name'),
        line(`${namespace} · ${kind} · ${mode}`, 'muted'),
      ],
    },
    countColumn('Pods', 'pods'),
    wasteColumn,
    balanceColumn('Idle CPU', 'cpu', 'waste'),
    balanceColumn('Idle memory', 'memory', 'waste'),
    { title: 'Container', width: 'minmax(64px, 1.7fr)', cell: containerNames },
    usageColumn('CPU: p95 / request', 'cpu'),
    usageColumn('Memory: p95 / request', 'memory'),
    {
      title: 'Risk',
      width: 'minmax(140px, 4.4fr)',
      key: ({ riskRank = Infinity }) => -riskRank,
      cell: ({ risks, note, hpaChange }) =>
        [risks.length ? riskLine(risks[0]) : line(note ?? hpaSaving(hpaChange), 'muted')],
    },
  ],
};

const mostWaste = report.namespaces[0]?.wasteInCores;

const namespaceLayout = {
  heightOf: () => 54,
  open({ name }) {
    byId('namespace').value = name;
    byId('search').value = '';
    document.querySelector('#views [value=waste]').click();
  },
  columns: [
    { title: 'Namespace', width: '1fr', isText: true, key: ({ name }) => name, cell: ({ name }) => [line(name, 'name')] },
    countColumn('Workloads', 'workloads'),
    countColumn('At risk', 'atRisk'),
    countColumn('Pods', 'pods'),
    wasteColumn,
    { title: '', width: '1fr', cell: (item) => [meter(item.wasteInCores, mostWaste)] },
    balanceColumn('Idle CPU', 'cpu', 'waste'),
    balanceColumn('Idle memory', 'memory', 'waste'),
    balanceColumn('CPU short', 'cpu', 'shortfall'),
    balanceColumn('Memory short', 'memory', 'shortfall'),
  ],
};

const views = {
  waste: { layout: workloadLayout, sortedBy: 'Waste', noun: 'workload', items: report.workloads },
  risk: { layout: workloadLayout, sortedBy: 'Risk', noun: 'workload', items: report.workloads },
  namespaces: { layout: namespaceLayout, sortedBy: 'Waste', noun: 'namespace', items: report.namespaces },
};

function showDetails({ namespace, vpa, kind, name, mode, pods, note, hpaChange, risks, containers }) {
  byId('details-title').textContent = `${kind} ${name}`;
  const sections = containers.map((one) =>
    element('section', '', element('h3', '', one.name), ...resources.map((resource) => figure(resource, one[resource]))));
  byId('details-body').replaceChildren(
    element('p', 'muted', `VPA ${namespace}/${vpa} · ${mode} · ${counted(pods, 'pod')}`),
    ...(note ? [element('p', '', note)] : []),
    ...(hpaChange ? [element('p', '', `${hpaSaving(hpaChange)}: ${hpaChange.instruction}`)] : []),
    ...risks.map(riskLine),
    ...sections,
    element('code', '', `plumb explain ${vpa} -n ${namespace}`));
  byId('details').showModal();
}

function searchedText(item) {
  const { namespace = '', kind, name, vpa, mode, note, containers = [], risks = [] } = item;
  return (item.searched ??= [`${namespace}/${name}`, kind, vpa, mode, note, hpaSaving(item.hpaChange)]
    .concat(containers.map((one) => one.name), risks.flatMap((one) => [one.reason, one.message]))
    .join(' ')
    .toLowerCase());
}

function filter() {
  const { items, noun } = views[currentView()];
  const words = byId('search').value.toLowerCase().match(/\S+/g) ?? [];
  const namespace = byId('namespace').value;
  const found = items.filter((item) =>
    (!namespace || (item.namespace ?? item.name) === namespace) &&
    words.every((word) => searchedText(item).includes(word)));
  const all = counted(items.length, noun);
  byId('count').textContent = found.length === items.length ? all : `${whole(found.length)} of ${all}`;
  byId('empty').textContent = items.length ? 'Nothing matches.' : 'There are no VerticalPodAutoscalers here.';
  byId('empty').hidden = found.length > 0;
  grid.show(found);
}

function changeView() {
  const { layout, sortedBy } = views[currentView()];
  document.body.dataset.view = currentView();
  grid.arrange(layout, sortedBy);
  filter();
}

function tile(title, headline, detail, gauge) {
  return element('div', 'tile', element('h2', '', title), element('strong', '', headline), gauge, element('small', '', detail));
}

function showTotals() {
  const { cpu, memory, atRisk, workloads } = report.total;
  const cores = (millicores) => `${rounded(millicores / 1000)} cores`;
  const bytes = (value) => amount('memory', value);
  const idle = (title, { waste, requested }, spell) =>
    tile(title, spell(waste), `${percent(waste, requested)} of ${spell(requested)} requested`, meter(waste, requested));
  byId('tiles').append(
    idle('Idle CPU, above the targets', cpu, cores),
    idle('Idle memory, above the targets', memory, bytes),
    tile('Workloads at risk', whole(atRisk), `${percent(atRisk, workloads)} of ${counted(workloads, 'workload')}`,
      meter(atRisk, workloads, 'alarming')),
    tile('Shortfall below the targets', cores(cpu.shortfall), `and ${bytes(memory.shortfall)} of memory`));
}

const scope = report.namespace ? `Namespace ${report.namespace}` : 'All namespaces';
document.title = `Plumb report: ${scope}`;
byId('scope').textContent = `${scope} · ${report.time.replace('T', ' ').replace('Z', ' UTC')}`;
const gapLabel = report.complete ? 'Not read' : 'Incomplete';
byId('gaps').append(...report.gaps.map((gap) => element('li', '', `${gapLabel}: ${gap.problem}, so ${gap.loss}.`)));
for (const name of report.namespaces.map((one) => one.name).sort()) byId('namespace').add(new Option(name));

byId('views').addEventListener('change', changeView);
byId('namespace').addEventListener('change', filter);
byId('search').addEventListener('input', filter);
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

showTotals();
changeView();
