declare module 'gltf-validator' {
  export function validateBytes(
    bytes: Uint8Array,
    options: { onlyIssues: string[]; maxIssues: number },
  ): Promise<{ issues: { messages: { message: string; pointer?: string }[] } }>;
}
