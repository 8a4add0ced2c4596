export const Button = ({ label }: Props) => <button>{label}</button>;

export default function Page() {
  return <Button label="a" />;
}
