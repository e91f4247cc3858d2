export default ({ intent }) => ({ supplier: intent });
