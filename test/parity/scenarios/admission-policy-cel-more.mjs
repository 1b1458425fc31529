// The edges of CEL: type rules, optionals, macros and each library's odd inputs. Observed as in admission-policy-cel.
import { observeExpressions } from "./support/cel.mjs";

const EXPRESSIONS = String.raw`
object.spec.automountServiceAccountToken
oldObject == null && object != null
object.metadata.name == null
'a' == null
1 == 1.0
1 < 1.5 && 1u < 2 && dyn(1u) == 1.0
[1, 'a'].size() == 2
[object.metadata.name, 'a'].size() == 2
{'a': 1, 'b': 'c'}.size() == 2
[dyn(1), dyn('a')].size() == 2
[[], [1]].size() == 2
(true ? [] : ['a']).size() == 0
(true ? 'a' : null) == 'a'
(true ? 1 : 'a') == 1
[?object.?absent, ?object.?kind] == ['Pod']
{?'a': object.?absent, ?'b': object.?kind} == {'b': 'Pod'}
1 in [?optional.of(1)] && '[?' == "[" + '?'
{'a': 1, 'a': 2}.a == 2
{1: 'a'}[dyn(1u)] == 'a' && [7][dyn(0.0)] == 7
[1][-1] == 1
request.absent == ''
has(object.metadata.name.x)
object.metadata.name.?x.hasValue()
has(oldObject.spec)
oldObject.?spec.hasValue()
has(object.spec.containers.x)
has(object.?absent.x)
has(object.?spec.containers)
object.?spec.absent.hasValue()
object.spec.containers[?5].hasValue()
'__proto__' in object || has(object.constructor) || 'toString' in {'a': 1}
{'__proto__': 1}['__proto__'] == 1
object.?absent.or(object.?kind).value() == 'Pod' && optional.of(1).orValue(1 / 0) == 1
optional.of(1).optFlatMap(x, optional.ofNonZeroValue(x - 1)).hasValue()
optional.none().value() == 1
[1, 2].first().value() == 1 && [1, 2].last().value() == 2
optional.unwrap([optional.of(1), optional.none()]) == [1] && [optional.of(1)].unwrapOpt() == [1]
[5, 6].all(i, v, v == i + 5) && [5, 6].existsOne(i, v, i == 1) && [5, 6].exists_one(i, v, i == 1)
[5, 6].transformMap(i, v, v > 5, v * 2) == {1: 12} && [1, 2].map(x, x > 1, x * 2) == [4]
{'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}
[1, 2].transformMapEntry(i, v, {'k': v}).size() == 1
[0, 1].exists_one(x, 1 / x == 1)
[0, 1].all(x, 1 / x == 2)
[1].all(x, [2].all(x, x == 2) && x == 1)
object.metadata.name.all(c, true)
(object.metadata.name || true) && !(object.metadata.name && false)
-9223372036854775808 < 0 && 0x10 == 16 && 1e3 == 1000.0
.5 == 0.5 && [?optional.of(.25)] == [0.25]
9223372036854775808 > 0
-9223372036854775808 % -1 == 0
1u - 2u == 0u
1.0 / 0.0 > 1e308
0.0 / 0.0 < 1.0
0.0 / 0.0 == 0.0 / 0.0
int('x') == 1
int(-1.9) == -1 && uint('7') == 7u && bool('True') && int('+07') == 7
string(1000000.0) == '1e+06' && string(0.00001) == '1e-05' && string(2.5) == '2.5'
string(100000.0) == '100000' && string(b'\303\251') == 'é' && b'é' == bytes('é')
br'\d' == b'\\d' && BR"é'" == bytes("é'") && bR'''a'b''' == b"a'b" && size(br'') == 0
r'\' == '\\' && R"a\" + r'\"é' == 'a\\\\"é' && br'\' == b'\\' && [?optional.of(r'\'), ?optional.none()].size() == 1
rb'a' == b'a'
r'\d' == '\\d' && '''a'b''' == "a'b" && '\uffff' < '😀'
type([]) == list && type({}) == map && type(null) == null_type && type(int) == type && type(duration('1s')) == google.protobuf.Duration
string(duration('1m1.5s')) == '61.5s' && duration('90m').getHours() == 1 && duration('-.5s') < duration('0')
duration('1.5s').getMilliseconds() == 1500
string(timestamp('2024-01-01T00:00:00.120Z')) == '2024-01-01T00:00:00.12Z' && int(timestamp(5)) == 5
timestamp('2024-01-01T01:00:00+01:00') == timestamp('2024-01-01T00:00:00Z')
timestamp('2024-01-01T01:00:00+01:00').getHours() == 0
timestamp('2024-02-30T00:00:00Z') > timestamp(0)
timestamp('2024-07-01T23:00:00Z').getHours('Europe/Paris') == 1 && timestamp(0).getMinutes('-02:30') == 30 && timestamp('2024-02-01T00:00:00Z').getDayOfYear() == 31
timestamp(0).getHours('Nowhere/Land') == 0
timestamp('9999-12-31T00:00:00Z') + duration('48h') > timestamp(0)
'a😀b'.indexOf('b') == 2 && 'a😀b'.substring(1, 2) == '😀' && 'a😀'.split('') == ['a', '😀'] && 'ab'.charAt(2) == ''
'abc'.indexOf('a', 9) == -1
'abc'.indexOf('', 9) == 9
'abc'.lastIndexOf('', 9) == 9
'abc'.indexOf('a', -1) == 0
'abcb'.lastIndexOf('b', 2) == 1 && 'abc'.lastIndexOf('') == 3
'ab'.replace('', '-') == '-a-b-' && 'ab'.replace('', '-', 2) == '-a-b' && 'aaa'.replace('a', '$&', 2) == '$&$&a'
''.split(',') == [''] && 'a,'.split(',') == ['a', ''] && 'a,b'.split(',', 0) == []
'ab'.reverse() == 'ba'
'baaac'.findAll('a*') == ['', 'aaa', ''] && 'a1b2'.findAll('[0-9]', 1) == ['1'] && 'a'.find('b') == ''
'a'.find('(') == ''
'a'.matches(object.metadata.name + '(')
matches('a\n', '^a$')
'%s %s %s %s'.format([1.5, null, [1, 2], {'b': 'x', 'a': 'y'}]) == '1.5 null [1, 2] {"a":"y", "b":"x"}'
'%s'.format([[1.5]]) == '[1.500000]'
'%.2f %x %X %o %b %%'.format([1.239, 255, 'z', 8, true]) == '1.24 ff 7A 10 1 %'
'%f'.format([1234.5]) == '1,234.500000'
'%d'.format([object.metadata.name]) == ''
'%d'.format(['a']) == ''
'%s %s'.format([object.kind]) == ''
'%s'.format([object.kind, 1]) == 'Pod'
'%z'.format([object.kind]) == ''
strings.quote('a\n"') == '"a\\n\\""'
[1.5, 2.0].sum() == 3.5 && [duration('1s')].sum() == duration('1s') && ['b', 'a'].min() == 'a' && [1, 2, 1].lastIndexOf(1) == 2
[1].filter(x, false).min() == 0
['a'].sum() == 'a'
[1, 2].slice(0, 1) == [1]
[[1]].flatten() == [1]
quantity('1.5Gi') == quantity('1536Mi') && quantity('1').sub(2).asInteger() == -1 && quantity('250m').asApproximateFloat() == 0.25
quantity('1000m').isInteger()
quantity('1.5Gi').isInteger()
quantity('1.5k').isInteger()
quantity('99999999999999999999').isInteger()
sign(quantity('-1')) == -1
quantity('-1').sign() == -1
quantity('1') < quantity('2')
url('https://u:p@[::1]:80/a b?k=1&k=2&e#f').getHostname() == '::1' && url('https://h/a b').getEscapedPath() == '/a%20b' && url('/a?k=1&k=2&e#f').getQuery() == {'k': ['1', '2'], 'e': ['']}
url('HTTPS://Example.com:443/a/../b').getHost() == 'Example.com:443' && url('HTTPS://h/a/../b').getEscapedPath() == '/a/../b' && url('HTTPS://h').getScheme() == 'https'
url('https://good.example@bad.example/').getHost() == 'bad.example' && url('//h/a').getHost() == 'h'
isURL('https://a:b/') || isURL('https://a b/') || isURL('https://a/%zz') || isURL('') || isURL('https://a\\@b/')
isURL('mailto:a@b') && isURL('/a')
isURL('https://a#b')
isIP('::ffff:1.2.3.4') || isIP('fe80::1%eth0') || isCIDR('10.0.0.0/33') || isCIDR('10.0.0.0/08')
string(ip('2001:DB8:0:0:1:0:0:1')) == '2001:db8::1:0:0:1' && !ip.isCanonical('2001:DB8::1') && type(ip('::')) == net.IP
string(cidr('10.1.2.3/8').masked()) == '10.0.0.0/8' && cidr('10.1.2.3/8').ip() == ip('10.1.2.3') && cidr('::/0').prefixLength() == 0
cidr('::/0').containsIP('1.2.3.4')
cidr('10.0.0.0/8').containsIP('x')
ip('10.0.0.1').isGlobalUnicast() && ip('ff02::1').isLinkLocalMulticast() && ip('fe80::1').isLinkLocalUnicast() && ip('::').isUnspecified()
!format.dns1123LabelPrefix().validate('a-').hasValue() && format.dns1035Label().validate('1a').hasValue() && !format.named('absent').hasValue()
format.named('date').value().validate('2023-02-29').hasValue() && !format.uuid().validate('123e4567-e89b-12d3-a456-426614174000').hasValue() && !format.byte().validate('YQ==').hasValue()
semver('1.0.0-a.2').isLessThan(semver('1.0.0-a.10')) && semver('1.0.0-a').isLessThan(semver('1.0.0')) && semver('1.0.0+a') == semver('1.0.0+b')
semver('v01.2', true).minor() == 2 && !isSemver('1.02.3') && !isSemver('v1.2-a', true)
`
  .trim()
  .split("\n");

export default (t) => observeExpressions(t, EXPRESSIONS);
