// The columns of each table, and the details of one workload.

const line = (text, className = '') => element('span', `line ${className}`, text);
const onPhone = (text) => element('span', 'on-phone muted', text);
const groupNoun = report.groupedBy.replace(/^label:/, '');
const groupTitle = report.groupedBy === 'namespace' ? 'Namespace' : `Label ${groupNoun}`;
const hpaSaving = (change) => (change ? `A change to the HPA frees ${amount('cpu', change.freedMillicores)} of CPU` : '');

function shellWord(text) {
  return /^[a-z0-9][-./a-z0-9]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function patchCommand({ kind, name, namespace, patch }) {
  const words = [kind.toLowerCase(), name, namespace, JSON.stringify(patch)].map(shellWord);
  return `kubectl patch ${words[0]} ${words[1]} -n ${words[2]} --patch ${words[3]}`;
}

function copyButton(workload, onRefusal) {
  const button = withAttributes(element('button', 'copy', 'Copy patch'), { title: patchCommand(workload) });
  button.addEventListener('click', async (event) => {
    event.stopPropagation();
    try {
      await navigator.clipboard.writeText(button.title);
      button.textContent = 'Copied';
      setTimeout(() => (button.textContent = 'Copy patch'), 2000);
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      onRefusal();
      getSelection().selectAllChildren(byId('patch'));
    }
  });
  return button;
}

const noticeLine = ({ reason, message }) => element('small', 'notice', element('b', '', `${reason}: `), message);

function sizesCell({ containers }) {
  if (containers.length === 0) return [];
  const cells = containers.flatMap((one) => [
    containers.length > 1 ? line(one.name, 'muted') : undefined,
    ...resources.map((resource) => sizeChange(resource, one[resource])),
  ]);
  return [element('div', 'sizes', ...cells)];
}

function remarksCell({ risks, note, notices, hpaChange }) {
  const texts = [note, hpaSaving(hpaChange)].filter(Boolean).map((text) => line(text, 'muted'));
  const all = [...risks.slice(0, 1).map(riskLine), ...notices.map(noticeLine), ...texts];
  return all.length ? [element('div', 'remark-list', ...all)] : [];
}

function moneyColumn(title, field, detail) {
  return {
    title,
    width: '116px',
    style: 'number',
    key: (item) => item[field],
    cell: (item) => (item.enoughHistory === false && field === 'monthlySavings' ? [line('not counted', 'muted')] : [
      line(money(item[field]), item[field] > 0 ? 'money gain' : 'money'),
      line(detail, 'muted'),
    ]),
  };
}

function countColumn(title, field, noun, suffix = '') {
  const cell = (item) => [counted(item[field], noun), suffix ? onPhone(` ${suffix}`) : undefined];
  return { title, width: '112px', style: 'number', key: (item) => item[field], cell };
}

function freedColumn(title, resource) {
  return {
    title,
    width: '120px',
    style: 'number',
    key: (item) => item[resource].freed,
    cell: ({ [resource]: { freed, requested } }) => [
      line(amount(resource, freed)),
      element('span', 'line muted', onPhone('freed '), `of ${amount(resource, requested)}`),
    ],
  };
}

const savingsColumn = moneyColumn('Net savings', 'monthlySavings', 'a month');

const workloadColumn = {
  title: 'Workload',
  width: 'minmax(0, 4fr)',
  isText: true,
  key: ({ name, namespace }) => `${name} ${namespace}`,
  cell: ({ name, namespace, kind, mode, pods }) => [
    line(name, 'name'),
    line([namespace, kind, counted(pods, 'pod'), mode && `VPA ${mode}`].filter(Boolean).join(' · '), 'muted'),
  ],
};

const workloadColumns = (open) => [
  workloadColumn,
  savingsColumn,
  {
    title: 'Requests',
    heading: () => element('div', 'sizes', ...['CPU request', 'Memory request'].map((text) => element('span', '', text))),
    width: 'minmax(0, 5.5fr)',
    style: 'wide',
    cell: sizesCell,
  },
  { title: 'Risk and notices', width: 'minmax(0, 3.6fr)', style: 'wide', key: ({ riskRank = Infinity }) => -riskRank, cell: remarksCell },
  {
    title: 'History',
    width: '76px',
    style: 'number',
    key: (item) => item.historyHours,
    cell: (item) => [duration(item.historyHours), onPhone(' of history')],
  },
  { title: '', width: '88px', cell: (item) => (item.patch ? [copyButton(item, () => open(item))] : []) },
];

const hasReleased = resources.some((resource) => report.total[resource].released !== 0) ||
  report.workloads.some(({ mode }) => mode && mode !== 'Off');

const groupColumns = [
  { title: groupTitle, width: 'minmax(0, 1fr)', isText: true, key: ({ name }) => name, cell: ({ name }) => [line(name, 'name')] },
  savingsColumn,
  freedColumn('CPU freed', 'cpu'),
  freedColumn('Memory freed', 'memory'),
  countColumn('Covered', 'workloads', 'workload', 'covered'),
  countColumn('At risk', 'atRisk', 'workload', 'at risk'),
  countColumn('Not covered', 'notCovered', 'workload', 'not covered'),
  ...(hasReleased ? [moneyColumn('Already released', 'monthlyReleased', 'released a month')] : []),
];

const uncoveredColumns = [
  workloadColumn,
  { title: 'Why', width: 'minmax(0, 4fr)', style: 'wide', isText: true, key: ({ reason }) => reason, cell: ({ reason }) => [reason] },
];

function detailsOf(workload) {
  const { namespace, vpa, mode, pods, note, hpaChange, risks, notices, containers, patch, source } = workload;
  const facts = [
    namespace,
    vpa ? `VPA ${vpa}, mode ${mode}` : 'no VPA',
    counted(pods, 'pod'),
    `${duration(workload.historyHours)} of history from ${source === 'prometheus' ? 'Prometheus' : 'the VPA'}`,
  ];
  const sections = containers.map((one) =>
    element('section', '', element('h3', '', one.name), ...resources.map((resource) => figure(resource, one[resource]))));
  return [
    element('p', 'muted', facts.join(' · ')),
    workload.enoughHistory && element('p', 'money', `Net savings: ${money(workload.monthlySavings)} a month`),
    workload.monthlyReleased && element('p', '', `Already released: ${money(workload.monthlyReleased)} a month`),
    note && element('p', '', note),
    hpaChange && element('p', '', `${hpaSaving(hpaChange)}: ${hpaChange.instruction}`),
    ...risks.map(riskLine),
    ...notices.map(noticeLine),
    ...sections,
    patch && element('p', 'muted', 'This patch replaces all pods, without the trial that Plumb would run:'),
    patch && withAttributes(element('code', '', patchCommand(workload)), { id: 'patch' }),
    vpa && element('code', '', `plumb explain ${shellWord(vpa)} -n ${shellWord(namespace)}`),
  ].filter(Boolean);
}
