// Generated from remove.schema.json by "npm run generate".

/**
 * Takes Ralph out of the workspace's configuration, and lists what is left. Run it before you uninstall the package.
 */
export interface RemoveOptions {
  /**
   * Leave the workspace's formatter out.
   */
  skipFormat?: boolean;
}
