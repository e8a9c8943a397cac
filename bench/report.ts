import { markdownTable } from 'markdown-table';
import { formatNumber } from '../scenes/text.js';
import type { TimingStats } from './timing.js';

export type Cell = string | number | TimingStats | undefined;
export type Row = Record<string, Cell>;

export interface Table {
  id: string;
  title: string;
  rows: Row[];
  /** Aggregate statistics of the table, keyed by label. */
  summary: Record<string, number>;
}

export type Machine = Record<'adapter' | 'subgroups' | 'browser' | 'versions', string>;

/** A table and the conditions needed to reproduce it. */
export interface Result extends Table {
  conditions: Machine & Record<'frame size' | 'rounds', string>;
  /** How to read the times. */
  note: string;
}

export function formatCell(cell: Cell): string {
  if (typeof cell !== 'object') return typeof cell === 'number' ? formatNumber(cell) : (cell ?? '');
  const spreadPercent = Math.round((50 * (cell.upperQuartile - cell.lowerQuartile)) / cell.median) || 0;
  return `${formatNumber(cell.median)} ${cell.sampleCount > 1 ? `±${spreadPercent}%` : '(one sample)'}`;
}

/** Returns the header row followed by the data rows, with every cell formatted as text. */
export function formatTable(table: Table): string[][] {
  const columns = getColumnNames(table);
  return [columns, ...table.rows.map((row) => columns.map((column) => formatCell(row[column])))];
}

export function formatMarkdown(result: Result): string {
  const formatList = (values: Record<string, Cell>): string =>
    Object.entries(values)
      .map(([name, value]) => `- ${name}: ${formatCell(value)}`)
      .join('\n');
  const parts = [
    `### ${result.title}`,
    formatList(result.summary),
    markdownTable(formatTable(result)),
    result.note,
    formatList(result.conditions),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

export function getColumnNames({ rows }: Table): string[] {
  return [...new Set(rows.flatMap(Object.keys))].filter((column) => rows.some((row) => row[column] !== undefined));
}

export function computeGeometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Returns the median of a timing cell, or NaN for any other cell. */
export function getMedian(cell: Cell): number {
  return typeof cell === 'object' ? cell.median : Number.NaN;
}
